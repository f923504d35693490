// The lexical rules that the parts of a connection string share.
#include "api/url_syntax.hpp"

#include <charconv>

namespace slotwise::detail {

std::string_view trim(std::string_view text) {
  constexpr std::string_view white = " \t\r\n";
  const auto first = text.find_first_not_of(white);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white) - first + 1);
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto [piece, rest] = cut(text, separator);
    if (!trim(piece).empty()) pieces.push_back(trim(piece));
    text = rest;
  }
  return pieces;
}

result<std::string> percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const auto hex = text.substr(i + 1, 2);
      if (std::from_chars(hex.data(), hex.data() + hex.size(), byte, 16).ptr - hex.data() != 2) {
        return error(errc::invalid_options,
                     "a '%' needs two hexadecimal digits after it: write a literal one as %25");
      }
      i += hex.size();
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace slotwise::detail
