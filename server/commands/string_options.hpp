// The options of SET, MSETEX and GETEX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "server/commands/data_command.hpp"

namespace slotwise::commands {

enum class set_condition : std::uint8_t { always, if_absent, if_present, if_equal };

struct string_options {
  set_condition condition = set_condition::always;
  std::string_view expected;  ///< For `if_equal`.
  bool get = false;
  std::optional<storage::unix_ms> expires_at;  ///< Nothing: the key keeps the expiry that it has.
};

enum class options_of : std::uint8_t { set, msetex, getex };

/// Reads the words from `first` on, or else writes the error.
std::optional<string_options> parse_string_options(data_call& call, std::size_t first,
                                                   options_of command);

}  // namespace slotwise::commands
