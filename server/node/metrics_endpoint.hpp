// Serves /metrics, /healthz and /readyz from a thread of its own.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/node/node_state.hpp"
#include "server/node/worker_counters.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::server {

using worker_visit = std::function<void(const worker_counters&, const storage::partition&)>;

struct metrics_sources {
  /// By their index in `traffic_counters::commands`.
  std::vector<std::string> command_names;

  /// Has a worker's thread run `visit` soon, even under a fault or a pause, and does not wait. Called
  /// only once the node has a store. It may drop the visit, if the worker is not running.
  std::function<void(std::size_t worker, worker_visit visit)> ask;
};

class metrics_endpoint {
public:
  /// Listens on the node's `bind` and `metrics_port`. Throws `std::runtime_error` with the cause.
  metrics_endpoint(node_state& node, metrics_sources sources);
  ~metrics_endpoint();

private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace slotwise::server
