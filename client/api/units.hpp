// Sizes as people write them. The durations' counterpart is public, in options.hpp.
#pragma once

#include <cstdint>
#include <string_view>

#include <slotwise/result.hpp>

namespace slotwise::detail {

/// Reads a number of bytes: `4096`, `1.5GiB`, or `64mb`, which is 64 MiB as in valkey.conf.
result<std::uint64_t> parse_size(std::string_view text);

}  // namespace slotwise::detail
