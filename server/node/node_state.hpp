// What all workers of a server share.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "server/cluster/membership.hpp"
#include "server/messages/hub.hpp"
#include "server/node/client_pause.hpp"
#include "server/node/faults.hpp"
#include "server/node/meta_stats.hpp"
#include "server/node/password.hpp"
#include "server/node/script_board.hpp"
#include "server/node/settings.hpp"
#include "server/node/shared_value.hpp"
#include "server/node/slow_log.hpp"
#include "server/node/write_fence.hpp"
#include "server/replication/service.hpp"
#include "server/storage/store.hpp"

namespace slotwise::server {

/// The Valkey release whose replies the server gives. Clients choose features by it.
inline constexpr std::string_view valkey_version = "9.1.0";

/// slotwise's own.
std::string_view server_version() noexcept;

/// What CONFIG SET may change. It passes `cache_bytes` and `when_full` on to the store itself.
struct live_settings {
  std::atomic<fsync_policy> fsync;
  std::atomic<storage::when_full> when_full;
  std::atomic<std::uint64_t> cache_bytes;
  std::atomic<std::size_t> max_clients;
  std::atomic<std::size_t> client_ceiling{SIZE_MAX};  ///< What the limit on open files allows.
  std::mutex changing;  ///< Held by CONFIG, so that it sees and makes whole changes.
  std::map<std::string_view, std::string> inert;  ///< See `commands::inert_setting`.
};

/// How the devices are reached, after any fallback.
struct io_description {
  std::string back_end;  ///< `uring` or `threads`.
  bool direct = false;
};

enum class node_phase : std::uint8_t { loading, serving, failed, stopping };
inline constexpr std::array<std::string_view, 4> phase_names = {"loading", "serving", "failed",
                                                                "stopping"};

/// Safe to use from any thread.
class node_state {
public:
  /// Reads the topology file, if there is one; throws `topology_error`.
  explicit node_state(settings given);

  const settings config;
  const std::chrono::steady_clock::time_point started = std::chrono::steady_clock::now();
  const std::string run_id;  ///< 40 random hexadecimal digits.

  live_settings live;
  shared_password password;
  membership cluster;
  write_fence fence;
  shared_value<std::string> waiting_for;  ///< What keeps it from its role and the cure, if known.
  fault_board faults;
  client_pause pause;
  slow_log slow_commands;
  script_board scripts{config};
  shared_value<meta_stats> meta;
  slotwise::replication::service replication;
  slotwise::messages::hub messages;

  std::atomic<std::size_t> clients{0};                ///< Connected now.
  std::atomic<std::size_t> blocked_clients{0};        ///< On keys, or in WAIT.
  std::atomic<std::size_t> blocking_keys{0};          ///< On which they are blocked.
  std::atomic<std::size_t> keys_blocking_groups{0};   ///< Those whose deletion ends a wait.
  std::atomic<std::uint64_t> client_memory_bytes{0};  ///< What their buffers hold.
  std::mutex watches_across_workers;  ///< Held by an EXEC that depends on another worker's keys.

  /// Call it once, before any command runs. `opened` must outlast the workers and the metrics.
  void attach(storage::store& opened, io_description io);

  storage::store* store() const noexcept { return store_.load(); }  ///< Null until attached.
  const io_description& io() const noexcept { return io_; }         ///< Once there is a store.

  node_phase phase() const;

  /// Rereads the topology file and logs the outcome. Blocks, so it is not for a worker.
  void reload_topology();

  /// Set before the workers start. Called at most once, by `stop_serving`.
  std::function<void()> on_shutdown_request = [] {};

  /// `cause` is for the log: `SIGTERM`. With etcd the node is only `leaving`, and serves on while
  /// it hands over; its driver then calls `stop_serving`.
  void request_shutdown(std::string_view cause);
  void stop_serving();
  bool leaving() const noexcept { return leaving_; }
  bool stopping() const noexcept { return stopping_.load(std::memory_order_relaxed); }

private:
  io_description io_;
  std::atomic<storage::store*> store_{nullptr};
  std::atomic<bool> leaving_{false};
  std::atomic<bool> stopping_{false};
};

}  // namespace slotwise::server
