// The workers as seen from outside the request path: by node commands, and by the metrics endpoint.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace slotwise::storage {
class partition;
}

namespace slotwise::messages {
class tracked_keys;
}

namespace slotwise::commands {
struct client_state;
}

namespace slotwise::server {

struct worker_counters;

enum class unblock_reason : std::uint8_t { timeout, error };
inline constexpr std::string_view unblocked_error = "UNBLOCKED client unblocked via CLIENT UNBLOCK";

/// What one worker owns. Valid only on its thread, during the call that it was given to.
struct worker_view {
  std::size_t index;
  storage::partition* data;  ///< Null until the store has been opened, which is before it loads.
  worker_counters& counters;
  std::span<commands::client_state* const> clients;
  messages::tracked_keys& tracked;
  /// Ends the wait of the client with this id, and says whether it was waiting on this worker.
  std::function<bool(std::uint64_t, unblock_reason)> unblock;
};

class worker_set {
public:
  /// Runs `visit` on each worker's thread, one after the other, and returns when all have. Never
  /// call it from a worker. False if the workers have stopped, and so some were not visited.
  virtual bool visit_all(const std::function<void(worker_view&)>& visit) = 0;

protected:
  ~worker_set() = default;
};

}  // namespace slotwise::server
