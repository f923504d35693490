// Reading UTF-8 out of bytes that may be anything.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <string_view>

namespace slotwise::proto {

struct character {
  char32_t code = 0;
  std::size_t size = 0;  ///< In bytes. Zero if they are not UTF-8.

  /// Whether it is valid, and no control character.
  bool harmless() const noexcept {
    return size > 0 && code >= 0x20 && (code < 0x7F || code > 0x9F);
  }
};

/// `bytes` must not be empty. Overlong forms and surrogates are not UTF-8.
inline character first_character(std::string_view bytes) noexcept {
  const auto lead = static_cast<unsigned char>(bytes.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return {lead, 1};
  if (size == 1 || size > 4 || size > bytes.size()) return {};

  char32_t code = lead & (0x7FU >> size);
  for (const char next : bytes.substr(1, size - 1)) {
    const auto byte = static_cast<unsigned char>(next);
    if (std::countl_one(byte) != 1) return {};
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_of_size = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < least_of_size.at(size) || code > 0x10FFFF || surrogate) return {};
  return {code, size};
}

}  // namespace slotwise::proto
