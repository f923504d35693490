// The protocol's text conventions.
#include <slotwise/proto/text.hpp>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <slotwise/proto/utf8.hpp>

namespace slotwise::proto {

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = to_lower(c);
  return lower;
}

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

std::string in_capitals(std::string_view command_name) {
  std::string name = to_upper(command_name);
  std::ranges::replace(name, '|', ' ');
  return name;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept {
  return std::ranges::equal(a, b, [](char x, char y) { return to_lower(x) == to_lower(y); });
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

std::string_view take_until(std::string_view& text, std::string_view separators) noexcept {
  const std::string_view piece = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

std::string_view info_field(std::string_view info, std::string_view name) noexcept {
  while (!info.empty()) {
    const auto line = take_until(info, "\r\n");
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) {
      return line.substr(name.size() + 1);
    }
  }
  return {};
}

std::string printable(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string safe;
  for (const char c : text.substr(0, max_bytes)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      safe += c;
    } else {
      safe += {'\\', 'x', hex[byte >> 4U], hex[byte & 0xfU]};
    }
  }
  if (text.size() > max_bytes) safe += "...";
  return safe;
}

std::string readable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const character next = first_character(text);
    const auto bytes = text.substr(0, next.harmless() ? next.size : 1);
    safe += next.harmless() ? std::string(bytes) : printable(bytes);
    text.remove_prefix(bytes.size());
  }
  return safe;
}

}  // namespace slotwise::proto
