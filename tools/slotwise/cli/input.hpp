// Reading commands from lines of text.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/result.hpp>

namespace slotwise::program::cli {

inline constexpr std::size_t max_line_bytes = std::size_t{1} << 30U;

/// The next line without its newline, or nothing at the end of the input. Throws if it is longer
/// than `max_bytes`.
std::optional<std::string> read_line(std::streambuf& input, std::size_t max_bytes = max_line_bytes);

/// Splits a line at white space, with quotes and escapes as valkey-cli reads them.
result<std::vector<std::string>> split_words(std::string_view line);

}  // namespace slotwise::program::cli
