// How the families whose values are strings read them.
#pragma once

#include <optional>
#include <string_view>

#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::commands {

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
