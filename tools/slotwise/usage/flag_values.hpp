// Reading the value of a flag. Each function throws a `usage_error` that says what the flag takes.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "usage/usage_error.hpp"

namespace slotwise::program {

/// CLI11's own conversion would read `0700` as octal, and let `nan` through a range.
template <class Number>
Number number_between(int least, int most, std::string_view flag, std::string_view text) {
  const auto number = proto::parse_number<Number>(text);
  if (number && *number >= Number(least) && *number <= Number(most)) return *number;
  throw usage_error(fmt::format("{} takes a number from {} to {}", flag, least, most));
}

/// A number that may end in K, M, or B or G for a billion.
std::uint64_t count_between(std::uint64_t least, std::uint64_t most, std::string_view flag,
                            std::string_view text);

std::uint64_t size_between(std::uint64_t least_bytes, std::uint64_t most_bytes,
                           std::string_view flag, std::string_view text);

std::chrono::nanoseconds time_between(std::chrono::nanoseconds least, std::chrono::nanoseconds most,
                                      std::string_view flag, std::string_view text);

}  // namespace slotwise::program
