// Quantities as people write them. The durations' counterparts are public, in options.hpp.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <slotwise/result.hpp>

namespace slotwise::detail {

/// Reads a number of bytes: `4096`, `1.5GiB`, or `64mb`, which is 64 MiB as in valkey.conf.
result<std::uint64_t> parse_size(std::string_view text);

/// Writes one for people: `64 MiB`.
std::string format_size(std::uint64_t bytes);

/// Writes at most two decimals and no trailing zeros, whatever the locale.
std::string format_decimal(double number);

}  // namespace slotwise::detail
