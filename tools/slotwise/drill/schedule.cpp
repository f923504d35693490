// The calls of a drill: when each is due and which key it is for, whatever the answers do.
#include "drill/schedule.hpp"

#include <algorithm>

#include <slotwise/commands.hpp>

namespace slotwise::program::drill {
namespace {

std::size_t seconds_of(const scenario& asked) {
  constexpr duration recovery = std::chrono::seconds(2);
  duration end = asked.faults().end + recovery;
  for (const objective& goal : asked.objectives) end = std::max(end, goal.when.end);
  return std::chrono::ceil<std::chrono::seconds>(end).count();
}

// A hash of the call's number, so that shards are hit at random, as they are in a service, and yet
// every thread agrees on the call without being told.
std::uint64_t scrambled(std::uint64_t call) noexcept {
  constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15;
  for (int round = 0; round < 3; ++round) {
    call *= odd_multiplier;
    call ^= call >> 32U;
  }
  return call;
}

}  // namespace

schedule::schedule(const scenario& asked, const topology& map, const std::string& prefix)
    : rate_(asked.load.rate),
      write_percent_(asked.load.write_percent),
      seconds_(seconds_of(asked)),
      keys_(map.shards().size() * keys_per_shard),
      value_(asked.load.value_bytes, 'x') {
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

std::size_t schedule::key_index(std::uint64_t call) const noexcept {
  return scrambled(call) % keys_.size();
}

bool schedule::is_write(std::uint64_t call) const noexcept {
  return scrambled(call) / keys_.size() % 100 < write_percent_;
}

command<void> schedule::command_for(std::uint64_t call) const {
  return is_write(call) ? cmd::set(key(call), value_, ttl()).as<void>()
                        : cmd::get(key(call)).as<void>();
}

std::string absent_key_in(const shard& owner, const topology& map) {
  for (std::size_t number = 0;; ++number) {
    std::string key = "slotwise-drill:absent:" + std::to_string(number);
    if (map.owner(map.slot_of(key)) == &owner) return key;
  }
}

}  // namespace slotwise::program::drill
