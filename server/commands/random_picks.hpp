// Which elements HRANDFIELD and its kin pick.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

struct pick_request {
  std::int64_t count = 0;  ///< If it is negative, an element may be picked more than once.
  bool with_values = false;
};

/// Reads `count [keyword]`. Gives nothing if it has written the error.
std::optional<pick_request> parse_picks(reply_writer& reply,
                                        std::span<const std::string_view> words,
                                        std::string_view keyword = {});

/// Whether one call may make that many picks among `size`. If not, it writes the error.
bool check_pick_count(reply_writer& reply, std::int64_t count, std::uint64_t size);

/// Ranks below `size`: different ones, unless `count` is negative.
std::vector<std::uint64_t> random_ranks(std::uint64_t seed, std::uint64_t size, std::int64_t count);

}  // namespace slotwise::commands
