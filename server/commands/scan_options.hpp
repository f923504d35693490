// What SCAN and its kin share. A function here that gives nothing has written the error.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/commands/collections.hpp"
#include "server/commands/glob.hpp"
#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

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

/// Reads `key cursor [option...]`, and runs `use(value, cursor, options)` on the `Value` under that
/// key.
template <class Value>
void with_scan(data_call& call, scan_of subject, const auto& use) {
  constexpr std::uint64_t max_count = 100'000;  // Others wait while it runs.
  const auto cursor = cursor_argument(call.reply, call.words[2]);
  if (!cursor) return;
  with_value<Value>(call, call.words[1], [&](const Value& value) {
    // Valkey looks at the options only if the key exists.
    const auto words = call.words.subspan(value.size() > 0 ? 3 : call.words.size());
    auto options = parse_scan_options(call.reply, words, subject);
    if (!options) return;
    options->count = std::min(options->count, max_count);
    use(value, *cursor, *options);
  });
}

/// Writes all of the reply but the array of what was found.
void start_scan_reply(reply_writer& reply, std::uint64_t cursor);

}  // namespace slotwise::commands
