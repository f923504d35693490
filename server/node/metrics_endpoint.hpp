// Serves /metrics, /healthz and /readyz from threads of its own.
#pragma once

#include <string>
#include <vector>

#include "server/node/http_server.hpp"
#include "server/node/node_state.hpp"
#include "server/node/worker_view.hpp"

namespace slotwise::server {

/// Destroying it waits for a `visit_all` that is under way.
class metrics_endpoint {
public:
  /// Listens on the node's `bind` and `metrics_port`; throws `std::runtime_error` with the cause.
  /// `command_names` go by their index in `traffic_counters::commands`.
  metrics_endpoint(node_state& node, worker_set& workers, std::vector<std::string> command_names);

private:
  http_server server_;
};

}  // namespace slotwise::server
