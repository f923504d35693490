// Encoding RESP.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

namespace slotwise::resp {

/// The most that a type byte, a 64-bit number and CRLF take.
inline constexpr std::size_t max_header_bytes = 23;

/// Writes `marker`, `number` and CRLF at `out`, and returns the end of what it wrote.
inline char* write_header(char* out, char marker, std::int64_t number) noexcept {
  *out++ = marker;
  if (number >= 0 && number < 100) {  // Nearly every count, name and key.
    if (number >= 10) *out++ = static_cast<char>('0' + number / 10);
    *out++ = static_cast<char>('0' + number % 10);
  } else {
    out = std::to_chars(out, out + max_header_bytes - 3, number).ptr;
  }
  *out++ = '\r';
  *out++ = '\n';
  return out;
}

/// How many bytes write_string takes for `size` bytes of text.
constexpr std::size_t string_bytes(std::size_t size) noexcept {
  std::size_t digits = size < 10 ? 1 : 2;
  for (std::size_t rest = size; rest >= 100; rest /= 10) ++digits;
  return 1 + digits + 2 + size + 2;
}

/// Writes `text` as a bulk string at `out`, and returns the end of what it wrote.
inline char* write_string(char* out, std::string_view text) noexcept {
  out = write_header(out, '$', static_cast<std::int64_t>(text.size()));
  if (!text.empty()) std::memcpy(out, text.data(), text.size());
  out += text.size();
  *out++ = '\r';
  *out++ = '\n';
  return out;
}

/// Appends an integer (`:`) or the start of an aggregate (`*`, `%`, `~`, `>`).
inline void append_header(std::string& out, char marker, std::int64_t number) {
  const std::size_t start = out.size();
  out.resize(start + max_header_bytes);
  out.resize(static_cast<std::size_t>(write_header(&out[start], marker, number) - out.data()));
}

inline void append_string(std::string& out, std::string_view text) {
  append_header(out, '$', static_cast<std::int64_t>(text.size()));
  out.append(text).append("\r\n");
}

inline void append_command(std::string& out, std::initializer_list<std::string_view> words) {
  append_header(out, '*', static_cast<std::int64_t>(words.size()));
  for (const auto word : words) append_string(out, word);
}

}  // namespace slotwise::resp
