// The protocol's text conventions: ASCII case, separators, numbers, INFO fields, and quoting.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace slotwise::proto {

constexpr char to_lower(char c) noexcept {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);

/// A command's name as people write it: `object|encoding` becomes `OBJECT ENCODING`.
std::string in_capitals(std::string_view command_name);

bool equal_ignoring_case(std::string_view a, std::string_view b) noexcept;

/// How many letters must be added, dropped or replaced to turn one into the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// Takes what precedes the first of `separators` off the front of `text`, and that separator too.
/// If there is none, it takes everything.
std::string_view take_until(std::string_view& text, std::string_view separators) noexcept;

/// The number that all of `text` spells, if it fits a `Number`.
template <class Number>
std::optional<Number> parse_number(std::string_view text) noexcept {
  Number value{};
  const char* const end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, value);
  if (problem != std::errc{} || stop != end) return std::nullopt;
  return value;
}

/// The value of the line `name:value` in a reply to INFO, or an empty view.
std::string_view info_field(std::string_view info, std::string_view name) noexcept;

/// `text` made safe for a message: bytes other than printable ASCII become `\xNN`, and what lies
/// beyond `max_bytes` becomes `...`.
std::string printable(std::string_view text, std::size_t max_bytes = 256);

/// `text` with `\xNN` for each control character and each byte that is not part of valid UTF-8.
std::string readable(std::string_view text);

}  // namespace slotwise::proto
