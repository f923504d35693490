// What is checked, and warned of, before a drill touches a cluster.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <slotwise/topology.hpp>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

/// Throws unless `map` has the shard that is to be slowed, and another one.
void require_target(const topology& map, const settings& wanted);

/// Throws a `usage_error` that asks for `--yes`, unless the seeds and all nodes are on loopback.
void require_loopback(const std::vector<address>& seeds, const topology& map);

/// `node_timeout` is the cluster's, if it would tell.
std::string failover_warning(const settings& wanted, std::optional<duration> node_timeout);

}  // namespace slotwise::program::drill
