// The calls of a drill: when each is due and which key it reads, whatever the answers do.
#include "drill/schedule.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

constexpr duration lead_in = 1s;
constexpr duration recovery = 2s;

}  // namespace

schedule::schedule(const settings& wanted, const topology& map, const std::string& prefix)
    : rate_(wanted.rate),
      fault_{lead_in, lead_in + wanted.length},
      seconds_(std::chrono::ceil<std::chrono::seconds>(fault_.end + recovery).count()),
      keys_(map.shards().size() * keys_per_shard) {
  std::vector<std::size_t> found(map.shards().size());
  for (std::size_t number = 0, missing = keys_.size(); missing > 0; ++number) {
    std::string key = prefix + std::to_string(number);
    const auto* const owner = map.owner(map.slot_of(key));
    if (owner == nullptr) continue;
    const auto index = static_cast<std::size_t>(owner - map.shards().data());
    if (found[index] == keys_per_shard) continue;
    keys_[(index * keys_per_shard) + found[index]++] = std::move(key);
    --missing;
  }
}

duration schedule::due(std::uint64_t call) const noexcept {
  return duration(call * std::nano::den / rate_);
}

// A hash of the call's number, so that shards are hit at random, as they are in a service, and yet
// every thread agrees on the key without being told.
std::size_t schedule::key_index(std::uint64_t call) const noexcept {
  constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15;
  std::uint64_t mixed = call;
  for (int round = 0; round < 3; ++round) {
    mixed *= odd_multiplier;
    mixed ^= mixed >> 32U;
  }
  return mixed % keys_.size();
}

}  // namespace slotwise::program::drill
