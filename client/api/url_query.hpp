// The part of a connection string after its `?`.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include <slotwise/options.hpp>

namespace slotwise::detail {

/// Sets the options that `name=value&name=value` gives, and returns their names as the option
/// table spells them. Ranges are left to options::validate().
result<std::set<std::string>> apply_query(std::string_view query, options& target);

}  // namespace slotwise::detail
