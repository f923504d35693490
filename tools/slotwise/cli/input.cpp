// Reading commands from lines of text.
#include "cli/input.hpp"

#include <charconv>
#include <stdexcept>
#include <streambuf>

#include <fmt/core.h>

namespace slotwise::program::cli {
namespace {

bool is_space(char c) noexcept { return c == ' ' || (c >= '\t' && c <= '\r'); }

char take(std::string_view& rest) noexcept {
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

/// Takes what follows a backslash in double quotes, and gives the byte that it stands for.
char take_escape(std::string_view& rest) noexcept {
  const char letter = take(rest);
  if (letter == 'x' && rest.size() >= 2) {
    unsigned char byte = 0;
    const std::string_view digits = rest.substr(0, 2);
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      rest.remove_prefix(digits.size());
      return static_cast<char>(byte);
    }
  }
  switch (letter) {
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case 'b': return '\b';
    case 'a': return '\a';
    default: return letter;
  }
}

/// Moves what precedes the closing `quote` to `word`, and tells whether there was one.
bool take_quoted(std::string_view& rest, char quote, std::string& word) {
  while (!rest.empty()) {
    const char next = take(rest);
    if (next == quote) return true;
    const bool escapes = next == '\\' && !rest.empty() && (quote == '"' || rest.front() == quote);
    word += escapes ? take_escape(rest) : next;
  }
  return false;
}

result<std::string> take_word(std::string_view& rest) {
  std::string word;
  while (!rest.empty() && !is_space(rest.front())) {
    const char next = take(rest);
    if (next != '"' && next != '\'') {
      word += next;
    } else if (!take_quoted(rest, next, word)) {
      return error(errc::invalid_command, fmt::format("the line lacks a closing {}", next));
    } else if (!rest.empty() && !is_space(rest.front())) {
      return error(
          errc::invalid_command,
          fmt::format("a closing {0} must end its word: write \\{0} for a literal one", next));
    }
  }
  return word;
}

}  // namespace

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

  std::vector<std::string> words;
  while (!line.empty()) {
    if (is_space(line.front())) {
      line.remove_prefix(1);
      continue;
    }
    auto word = take_word(line);
    if (!word) return word.error();
    words.push_back(*std::move(word));
  }
  return words;
}

}  // namespace slotwise::program::cli
