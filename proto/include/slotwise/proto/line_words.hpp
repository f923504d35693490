// The words of a command that is written on one line, with Valkey's quotes and escapes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace slotwise::proto {

/// Whether `"a"b` is a mistake, or the word `ab` as Valkey 9.1 reads it.
enum class after_quote : std::uint8_t { word_ends, word_may_go_on };

struct quoting_error {
  char quote;
  bool closed;  ///< If so, its word went on.
};

/// Splits `line` at white space and appends to `words`. They are views of `line`, which is
/// rewritten without its quotes and escapes.
std::optional<quoting_error> split_line(std::span<char> line, after_quote rule,
                                        std::vector<std::string_view>& words);

}  // namespace slotwise::proto
