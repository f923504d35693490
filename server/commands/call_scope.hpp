// What an attempt at a data command has beyond its words, its transaction and its reply.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/commands/kept_time.hpp"
#include "server/node/worker_counters.hpp"

namespace slotwise::server {
class node_state;
}

namespace slotwise::messages {
class tracked_keys;
}

namespace slotwise::scripts {
class interpreter;
}

namespace slotwise::commands {

class command_queue;
class watch_table;
struct watch_set;

/// Each worker has one, which serves every attempt in turn.
class call_scope {
public:
  call_scope(server::node_state& shared, std::size_t worker_index) noexcept
      : node(shared), worker(worker_index) {}

  server::node_state& node;
  const std::size_t worker;
  std::uint64_t client_id = 0;
  std::optional<hash_slot> slot;  ///< Unset if the command names no key.

  /// If a command without a slot sets it, the attempt is dropped, and made anew in that slot.
  std::optional<hash_slot> moves_to;

  /// If it is set, the attempt is dropped with all that it wrote, and this error is the reply.
  std::string refusal;

  /// What TIME says inside a transaction or a script.
  std::chrono::system_clock::time_point frozen_time() const {
    return time->as_of(slot ? data->last_change(*slot) : storage::frame_number());
  }
  kept_time* time = nullptr;
  const storage::partition* data = nullptr;

  // For scripts.
  std::shared_ptr<scripts::interpreter> lua;
  std::function<void()> busy_turn;  ///< Answers other clients meanwhile.
  std::chrono::steady_clock::time_point command_began;
  std::chrono::steady_clock::time_point attempt_began;
  bool on_replica = false;
  bool ran_long = false;  ///< So the node's role must be looked at again before the commit.

  // For WATCH and EXEC.
  watch_table* watched_keys = nullptr;
  watch_set* watches = nullptr;
  command_queue* queue = nullptr;

  messages::tracked_keys* tracked = nullptr;  ///< Null while no client tracks.
  std::size_t published_bytes = 0;            ///< That wait for the commit.

  /// `effect` runs right after this attempt has committed, and never if it does not.
  void after_commit(std::function<void()> effect) { effects_.push_back(std::move(effect)); }

  /// Counts a nested command, if the attempt commits. `error` is its reply, if that is one.
  void count(std::size_t command_index, std::chrono::nanoseconds took, std::string_view error);

  /// Call it at the end of each attempt.
  void end(bool committed, server::traffic_counters& counters) {
    if (!effects_.empty() || !nested_.empty()) settle(committed, counters);
  }

private:
  void settle(bool committed, server::traffic_counters& counters);

  std::vector<std::function<void()>> effects_;
  std::map<std::size_t, server::command_counters> nested_;
  std::map<std::string, std::uint64_t> errors_;
};

}  // namespace slotwise::commands
