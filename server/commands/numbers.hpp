// Numbers in arguments and in stored values, read and written as Valkey does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slotwise::commands {

/// No longer text is a number.
inline constexpr std::size_t max_number_bytes = 5119;

/// Only in its shortest form: no `+`, no leading zero, and no `-0`.
std::optional<std::int64_t> parse_integer(std::string_view text) noexcept;

/// What `strtold` takes whole, but for NaN, leading space, overflow, and underflow to zero.
std::optional<long double> parse_float(std::string_view text);

/// What `strtoull` takes whole, but for a negative number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

/// A finite number, to 17 places, with no exponent and no trailing zeros.
std::string format_float(long double number);

}  // namespace slotwise::commands
