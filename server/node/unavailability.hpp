// Why a node that has loaded its store does not play its part, as errors that clients act on.
#pragma once

#include <chrono>
#include <string>

#include "server/node/node_state.hpp"

namespace slotwise::server {

/// LOADING or MASTERDOWN, for a replica that serves no reads.
std::string replica_error(const node_state& node);

/// CLUSTERDOWN, for a primary that does not lead or is past its fence.
std::string primary_error(const node_state& node);

/// Whichever applies, or else empty. A spare has no part, and so plays it.
std::string unavailability(const node_state& node);

/// As `node` knows it of itself, and as its view says of others.
node_health health_of(const node_state& node, const cluster_view& view,
                      const node_description& member);

}  // namespace slotwise::server
