// Finds a node's zone from the rules that the user gave.
#pragma once

#include <string_view>
#include <vector>

#include <slotwise/options.hpp>

namespace slotwise::detail {

/// The zone of the first rule that matches the endpoint or the announced host name (which may be
/// empty), or an empty view. The result points into `rules`. Names are never resolved.
std::string_view zone_by_rules(const std::vector<zone_rule>& rules, const address& endpoint,
                               std::string_view hostname);

/// Whether `match` has one of the forms that `zone_rule::match` allows.
bool is_zone_pattern(std::string_view match);

}  // namespace slotwise::detail
