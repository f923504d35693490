// Showing a cluster's shape, to people and as JSON.
#pragma once

#include <slotwise/topology.hpp>

#include "json_output.hpp"

namespace slotwise::program {

/// A row for each node.
void print_topology(const topology& map);

json json_topology(const topology& map);

}  // namespace slotwise::program
