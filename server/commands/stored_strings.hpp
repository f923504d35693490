// How the families whose values are strings read them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::commands {

/// As `ranks_between`, but a `stop` before the first of `size` bytes or bits stands for the first.
inline rank_range places_between(std::int64_t start, std::int64_t stop,
                                 std::uint64_t size) noexcept {
  return ranks_between(start, std::max(stop, -static_cast<std::int64_t>(size)), size);
}

/// Nothing if it has written the error.
inline std::optional<values::string_value> read_string(data_call& call, std::string_view key) {
  const auto stored = call.data.read(key);
  if (!check_type(call, stored, storage::value_type::string)) return std::nullopt;
  return values::string_value(call.data, stored);
}

/// That of the command's first key.
inline std::optional<values::string_value> read_string(data_call& call) {
  return read_string(call, call.words[1]);
}

}  // namespace slotwise::commands
