// Runs commands on one worker's partition, as far as the node's state allows.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>

#include "server/commands/call_scope.hpp"
#include "server/commands/watches.hpp"
#include "server/messages/tracked_keys.hpp"
#include "server/net/blocked_commands.hpp"
#include "server/net/clearance.hpp"
#include "server/net/request.hpp"
#include "server/net/spares.hpp"
#include "server/node/node_state.hpp"
#include "server/node/worker_counters.hpp"

namespace slotwise::server {

enum class attempt_result : std::uint8_t {
  answered,
  waiting,  ///< Try again when the request's workspace is resumed.
  held,     ///< By a pause, a stall or a lack of memory. Try again on the next tick.
  blocked,  ///< It has left its reply for a timeout. Give it to `blocked_commands`.
  moved,    ///< It has only now found its slot. Try again on that slot's worker.
};

/// Belongs to the worker's thread. Ownership of a slot, pauses and the fence are checked here, at
/// each attempt, so that no command that was queued or reading the disk slips past a change in
/// them.
class executor {
public:
  using clock = std::chrono::steady_clock;

  executor(node_state& node, std::size_t worker, worker_counters& counters,
           std::function<void()> busy_turn)
      : node_(node),
        counters_(counters),
        role_(node),
        scope_(node, worker),
        blocked_(*this, node),
        tracked_(node.messages.trackers, node.cluster, worker) {
    scope_.busy_turn = std::move(busy_turn);
  }

  /// `data` outlives the executor.
  void attach(storage::partition& data) noexcept;
  storage::partition* data() const noexcept { return data_; }

  /// Notes whether the wall clock has been set. Between turns it goes by the steady one.
  void begin_turn() noexcept;

  /// Reads the clock, the faults and the pause. Call it before each batch of commands.
  void refresh();

  /// Call it every `partition::tick_interval`.
  void tick();

  /// As of the last `refresh`, or the end of the last command.
  clock::time_point now() const noexcept { return now_; }
  storage::unix_ms wall_clock() const noexcept;
  clock::time_point read_clock() noexcept { return now_ = clock::now(); }
  const active_faults& faults() const noexcept { return faults_; }

  /// Whether a pause or a stall applies to a command of any kind.
  bool suspends(const request& asked) const noexcept;
  /// Whether it must wait before it starts, for that reason or for memory.
  bool holds(const request& asked) const noexcept;

  const clearance& role() const noexcept { return role_; }
  blocked_commands& blocked() noexcept { return blocked_; }
  messages::tracked_keys& tracked() noexcept { return tracked_; }

  bool loaded() noexcept;
  std::string loading_error() const;

  bool replies_must_be_durable() const noexcept {
    return node_.live.fsync.load(std::memory_order_relaxed) == fsync_policy::always;
  }

  /// Appends to `out` only if the command is `answered` or `blocked`.
  attempt_result attempt(request& asked, std::string& out);

  /// While set, a script is running further up the stack, and every attempt gets BUSY.
  void refuse_commands(bool busy) noexcept { busy_ = busy; }

  /// Before each piece of work of a command that reads or deletes all the node's keys.
  ruling rule_keyless(const request& asked);

  /// Call it when `asked` has written.
  void note_term(request& asked) const noexcept {
    if (std::exchange(asked.needs_term, false)) asked.term = node_.replication.written().in_term;
  }

  /// Starts loading what a later `attempt` will read.
  void prefetch(request& asked);

  std::unique_ptr<workspace> take_workspace();
  void give_back(std::unique_ptr<workspace>& space);

  /// Whether the partition has been used since the last call, and so needs a poll.
  bool take_activity() noexcept { return std::exchange(active_, false); }

private:
  attempt_result run(request& asked, std::string& out);
  storage::outcome call_handler(request& asked, std::string& out);
  attempt_result refuse(request& asked, std::string& out, std::string_view error);

  node_state& node_;
  worker_counters& counters_;
  clearance role_;
  commands::call_scope scope_;
  blocked_commands blocked_;
  messages::tracked_keys tracked_;
  std::optional<commands::watch_table> watched_keys_;
  storage::partition* data_ = nullptr;
  spares<std::unique_ptr<workspace>> workspaces_;
  clock::time_point now_;
  std::chrono::nanoseconds wall_offset_{};
  active_faults faults_;
  pause_mode pause_ = pause_mode::none;
  std::minstd_rand dice_{std::random_device()()};
  bool expiry_held_ = false;
  bool loaded_ = false;
  bool active_ = false;
  bool busy_ = false;
  bool deposed_ = false;  // In the course of the attempt that has just ended.
};

/// For a command that was held when the server was told to stop. Clients retry after this code.
inline constexpr std::string_view stopping_error = "CLUSTERDOWN The server is shutting down";

}  // namespace slotwise::server
