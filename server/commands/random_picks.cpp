// Reads how many elements to pick, and picks them.
#include "server/commands/random_picks.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <unordered_set>

#include "server/commands/arguments.hpp"

namespace slotwise::commands {

std::optional<pick_request> parse_picks(reply_writer& reply,
                                        std::span<const std::string_view> words,
                                        std::string_view keyword) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const auto count = integer_argument(reply, words[0], -most, most);
  if (!count) return std::nullopt;
  const bool with_values = words.size() == 2 && is_keyword(words[1], keyword);
  if (words.size() > 1 && !with_values) return refuse(reply, errors::syntax);
  if (with_values && std::abs(*count) > most / 2) return refuse(reply, "ERR value is out of range");
  return pick_request{*count, with_values};
}

bool check_pick_count(reply_writer& reply, std::int64_t count, std::uint64_t size) {
  constexpr std::int64_t max_repeated_picks = 1'000'000;  // Others wait while they are made.
  if (count >= -max_repeated_picks || size == 0) return true;
  reply.error("ERR value is out of range, a negative count goes down to " +
              std::to_string(-max_repeated_picks));
  return false;
}

// Different ones are found by Floyd's method.
std::vector<std::uint64_t> random_ranks(std::uint64_t seed, std::uint64_t size,
                                        std::int64_t count) {
  std::mt19937_64 random(seed);
  const auto up_to = [&](std::uint64_t last) {
    return std::uniform_int_distribution<std::uint64_t>(0, last)(random);
  };
  std::vector<std::uint64_t> ranks;
  for (; count < 0 && size > 0; ++count) ranks.push_back(up_to(size - 1));
  std::unordered_set<std::uint64_t> taken;
  for (std::uint64_t last = size - std::min<std::uint64_t>(count, size); last < size; ++last) {
    const std::uint64_t rank = up_to(last);
    taken.insert(ranks.emplace_back(taken.contains(rank) ? last : rank));
  }
  return ranks;
}

}  // namespace slotwise::commands
