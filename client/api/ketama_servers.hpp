// The list of independent servers: its syntax, its names and its limits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <slotwise/options.hpp>

namespace slotwise::detail {

/// Reads `HOST[:PORT[:WEIGHT]][ NAME]`. An error quotes nothing.
result<ketama_server> parse_ketama_server(std::string_view text);

/// The servers that `all` lists in one way or the other, each with the name that places it.
std::vector<ketama_server> named_ketama_servers(const options& all);

/// What is wrong with the options about sharding, or an empty string.
std::string check_sharding(const options& all);

}  // namespace slotwise::detail
