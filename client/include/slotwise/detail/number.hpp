// Numbers as the arguments of commands. Not for users.
#pragma once

#include <array>
#include <charconv>
#include <string_view>
#include <type_traits>

namespace slotwise::detail {

/// Not a byte, or else a vector of them would be sent as so many decimal numbers.
template <class T>
concept number = std::is_arithmetic_v<T> && sizeof(T) > 1;

using number_digits = std::array<char, 48>;

/// Spells `value` in `digits` so that it reads back unchanged. Only the very small and the very
/// large get an exponent: 100000.0 as `1e+05` would be no integer to a server, though 100001.0 is.
template <number Number>
std::string_view spell(Number value, number_digits& digits) noexcept {
  char* const first = digits.data();
  char* const last = first + digits.size();
  if constexpr (std::is_floating_point_v<Number>) {
    const Number magnitude = value < 0 ? -value : value;
    if (magnitude >= static_cast<Number>(1e-6L) && magnitude < static_cast<Number>(1e19L)) {
      return {first, std::to_chars(first, last, value, std::chars_format::fixed).ptr};
    }
  }
  return {first, std::to_chars(first, last, value).ptr};
}

}  // namespace slotwise::detail
