// Splitting a line into words.
#include <slotwise/proto/line_words.hpp>

#include <charconv>

namespace slotwise::proto {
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

/// Moves what precedes the closing `quote` to `out`, and tells whether there was one.
bool take_quoted(std::string_view& rest, char quote, char*& out) noexcept {
  while (!rest.empty()) {
    const char next = take(rest);
    if (next == quote) return true;
    const bool escapes = next == '\\' && !rest.empty() && (quote == '"' || rest.front() == quote);
    *out++ = escapes ? take_escape(rest) : next;
  }
  return false;
}

}  // namespace

std::optional<quoting_error> split_line(std::span<char> line, after_quote rule,
                                        std::vector<std::string_view>& words) {
  std::string_view rest(line.data(), line.size());
  char* out = line.data();  // Never ahead of `rest`.
  const auto in_word = [&] { return !rest.empty() && !is_space(rest.front()); };
  while (!rest.empty()) {
    if (!in_word()) {
      rest.remove_prefix(1);
      continue;
    }
    char* const word = out;
    while (in_word()) {
      const char next = take(rest);
      if (next != '"' && next != '\'') {
        *out++ = next;
      } else if (!take_quoted(rest, next, out)) {
        return quoting_error{.quote = next, .closed = false};
      } else if (rule == after_quote::word_ends && in_word()) {
        return quoting_error{.quote = next, .closed = true};
      }
    }
    words.emplace_back(word, out);
  }
  return std::nullopt;
}

}  // namespace slotwise::proto
