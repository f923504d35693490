// Fixed-width numbers in stored structures, and their checksums.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace slotwise::storage {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

/// XXH3.
std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) noexcept;

/// A bijection in which every bit of the result depends on every bit of `x`.
constexpr std::uint64_t scramble(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// Writes the fields one after another, without padding, and gives the end.
template <class... Fields>
char* pack(char* out, const Fields&... fields) noexcept {
  static_assert((std::has_unique_object_representations_v<Fields> && ...));
  ((std::memcpy(out, &fields, sizeof(Fields)), out += sizeof(Fields)), ...);
  return out;
}

/// The reverse of `pack`. The caller has checked the bounds.
template <class... Fields>
const char* unpack(const char* in, Fields&... fields) noexcept {
  ((std::memcpy(&fields, in, sizeof(Fields)), in += sizeof(Fields)), ...);
  return in;
}

/// Gives the end. GCC 12's `std::ranges::copy` would go byte by byte.
inline char* copy_bytes(std::string_view from, char* to) noexcept {
  return to + from.copy(to, from.size());
}

inline bool all_zero(std::string_view bytes) noexcept {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

/// A label is a sector that ends with the checksum of the rest. Labels alone are rewritten in
/// place.
void sign_label(char* sector, std::uint64_t seed) noexcept;
bool label_is_intact(const char* sector, std::uint64_t seed) noexcept;

}  // namespace slotwise::storage
