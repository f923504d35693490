// The scenarios that come with the program.
#pragma once

#include <string>

#include "drill/scenario.hpp"
#include "drill/settings.hpp"

namespace slotwise::program::drill {

class drilled_cluster;

bool is_built_in(const std::string& name);

/// For messages: `slow-shard, slow-disk, ...`.
std::string built_in_names();

/// Throws a `usage_error` for a flag that the scenario, built in or not, has no use for.
void require_fitting_flags(const settings& wanted);

/// The scenario that `wanted` names, fitted to the flags and to `cluster`.
scenario built_in_scenario(const settings& wanted, drilled_cluster& cluster);

}  // namespace slotwise::program::drill
