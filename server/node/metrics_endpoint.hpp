// Serves /metrics, /healthz and /readyz from threads of its own.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/node/node_state.hpp"
#include "server/node/worker_view.hpp"

namespace slotwise::server {

class metrics_endpoint {
public:
  /// Listens on the node's `bind` and `metrics_port`; throws `std::runtime_error` with the cause.
  /// `command_names` go by their index in `traffic_counters::commands`.
  metrics_endpoint(node_state& node, worker_set& workers, std::vector<std::string> command_names);

  /// Waits for a `visit_all` that is under way.
  ~metrics_endpoint();

private:
  class listener;
  std::unique_ptr<listener> listener_;
};

}  // namespace slotwise::server
