// A replication service on a real store, with plain workers and socket pairs instead of a server.
#pragma once

#include <slotwise/local/files.hpp>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "server/disk/devices.hpp"
#include "server/disk/unique_fd.hpp"
#include "server/replication/host.hpp"
#include "server/replication/service.hpp"
#include "server/storage/partition.hpp"
#include "server/storage/store.hpp"

namespace slotwise::test {

struct embedded_options {
  std::size_t workers = 2;
  std::uint64_t capacity_bytes = std::uint64_t{256} << 20U;
  std::uint64_t backlog_bytes = std::uint64_t{1} << 20U;
  storage::unix_ms clock_lag_ms = 0;
  bool directed = true;
  bool syncs_always = false;
};

/// Nodes find each other by name.
class embedded_node final : private replication::host {
public:
  explicit embedded_node(std::string name, embedded_options given = {});
  ~embedded_node();

  embedded_options options;  ///< For the next start.

  void start();

  /// Unless it is `clean`, it leaves the note that a crash would.
  void stop(bool clean = true);

  /// `value` is stored once, and in one record.
  void restart_with_damage_in(const std::string& value);

  node_info self() const override { return {.id = {name_}, .endpoint = {name_, 1}}; }
  replication::service& service() { return *service_; }
  replication::status status() { return service_->status(); }
  replication::sync_counts counts() { return service_->details().counts; }
  bool logged(std::string_view text) const;

  /// Gives `orders` the next serial, and waits until they are in effect.
  void obey();
  replication::orders orders;

  /// As a command would, and so `read_only` if the gate is shut. Long values are cut into pages.
  storage::outcome set(const std::string& key, const std::string& value,
                       storage::unix_ms expires_at = storage::never);
  storage::outcome erase(const std::string& key);
  bool sees(const std::string& key);
  void flush_all();

  /// The lowest of its partitions'.
  storage::unix_ms expiry_floor();

  /// Of `slots`. Expired keys that are still stored are among them.
  std::map<std::string, std::string> contents(slot_range slots = {hash_slot{0}, hash_slot{16383}});

  /// Ends its links, and lets no new ones be made until it is called with false.
  void cut_off(bool cut = true);

  /// Its workers do nothing meanwhile, as if the disk were stuck.
  void stall(bool stalled = true) { stalled_ = stalled; }

  /// The other end of a connection that it has accepted.
  disk::unique_fd accept();

private:
  class worker;
  using attempt = std::function<storage::outcome(storage::partition&, storage::working_set&)>;

  void post(std::size_t index, std::function<void()> work) override;
  void heed_gate(std::size_t) override {}
  void dial(const node_info& peer, const dialled& then) override;
  bool syncs_always() const noexcept override { return options.syncs_always; }

  storage::outcome run(std::size_t index, const attempt& work);
  storage::outcome write(const std::string& key,
                         const std::function<void(storage::transaction&)>& change);
  std::unique_ptr<replication::channel> channel_on(disk::unique_fd socket);

  const std::string name_;
  local::temporary_directory directory_;
  std::optional<disk::device_set> devices_;
  std::unique_ptr<disk::queue> io_;
  std::optional<storage::store> store_;
  std::optional<replication::service> service_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::atomic<bool> stalled_{false};

  mutable std::mutex mutex_;
  std::string log_;
  std::vector<std::weak_ptr<disk::unique_fd>> sockets_;
};

}  // namespace slotwise::test
