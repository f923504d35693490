// What is checked, and warned of, before a drill touches a cluster.
#pragma once

#include <string>
#include <vector>

#include <slotwise/topology.hpp>

namespace slotwise::program::drill {

class drilled_cluster;
struct plan;

/// Throws a `usage_error` that asks for `--yes`, unless the seeds and all nodes are on loopback.
void require_loopback(const std::vector<address>& seeds, const topology& map);

/// Empty unless a step may get a primary replaced.
std::string failover_warning(const plan& drill, drilled_cluster& cluster);

}  // namespace slotwise::program::drill
