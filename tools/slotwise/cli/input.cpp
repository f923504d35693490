// Reading commands from lines of text.
#include "cli/input.hpp"

#include <stdexcept>
#include <streambuf>

#include <fmt/core.h>

#include <slotwise/proto/line_words.hpp>

namespace slotwise::program::cli {

std::optional<std::string> read_line(std::streambuf& input, std::size_t max_bytes) {
  std::string line;
  for (int next = input.sbumpc(); next != std::streambuf::traits_type::eof();
       next = input.sbumpc()) {
    if (next == '\n') return line;
    if (line.size() == max_bytes) {
      throw std::runtime_error(fmt::format("a line of input is longer than {} bytes", max_bytes));
    }
    line += static_cast<char>(next);
  }
  if (line.empty()) return std::nullopt;
  return line;
}

result<std::vector<std::string>> split_words(std::string_view line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());

  std::string text(line);
  std::vector<std::string_view> words;
  const auto problem = proto::split_line(text, proto::after_quote::word_ends, words);
  if (!problem) return std::vector<std::string>(words.begin(), words.end());
  if (!problem->closed) {
    return error(errc::invalid_command, fmt::format("the line lacks a closing {}", problem->quote));
  }
  return error(errc::invalid_command,
               fmt::format("a closing {0} must end its word: write \\{0} for a literal one",
                           problem->quote));
}

}  // namespace slotwise::program::cli
