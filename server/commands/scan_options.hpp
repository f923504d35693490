// What SCAN and its kin share. A function here that gives nothing has written the error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/commands/glob.hpp"
#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

inline constexpr std::string_view costly_pattern_error =
    "ERR the pattern takes too long to match: shorten what follows its stars";

/// Of a collection in one call, since others wait while it runs.
inline constexpr std::uint64_t max_scanned_elements = 100'000;

struct scan_options {
  glob pattern{"*"};
  std::uint64_t count = 10;
  std::string_view type;  ///< As TYPE gives it. Empty: any.
  bool with_values = true;
};

enum class scan_of : std::uint8_t { keys, hash, set, sorted_set };

std::optional<std::uint64_t> cursor_argument(reply_writer& reply, std::string_view word);

/// `words` are those after the cursor.
std::optional<scan_options> parse_scan_options(reply_writer& reply,
                                               std::span<const std::string_view> words,
                                               scan_of subject);

/// Writes all of the reply but the array of what was found.
void start_scan_reply(reply_writer& reply, std::uint64_t cursor);

}  // namespace slotwise::commands
