// Keeps the buffers of all clients together within `--client-memory`.
#pragma once

#include "server/node/node_state.hpp"
#include "server/node/worker_view.hpp"

namespace slotwise::server {

/// If they hold too much, closes the largest until they do not. Until then the workers start no
/// command on keys. Not for a worker's thread.
void evict_clients(node_state& node, worker_set& workers);

}  // namespace slotwise::server
