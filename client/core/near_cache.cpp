// Each function takes the lock of one key's part, and runs no user code under it.
#include "core/near_cache.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace slotwise::core {
namespace {

// More parts mean less contention, but no entry can be larger than its part.
std::size_t parts_for(std::size_t max_bytes) {
  return std::bit_floor(std::clamp<std::size_t>(max_bytes >> 20U, 1, 64));
}

}  // namespace

near_cache::near_cache(std::size_t max_bytes)
    : parts_(parts_for(max_bytes)), part_bytes_(max_bytes / parts_.size()) {}

bool near_cache::can_keep(const detail::request& command) noexcept {
  // Their replies depend on the time, on chance, on a cursor or on other keys.
  static constexpr auto fickle = std::to_array<std::string_view>(
      {"clusterscan", "dump", "hpttl", "hrandfield", "hscan", "httl", "pttl", "sort_ro",
       "srandmember", "sscan", "touch", "ttl", "xpending", "zrandmember", "zscan"});
  return command.is(proto::flag::readonly) && command.rare() == nullptr && command.only_key() &&
         !std::ranges::binary_search(fickle, command.row()->name);
}

cache_ref near_cache::find(const detail::call& read, time_point& now, environment& clock,
                           bool count_hit) {
  const auto key = read.command->only_key();
  if (!key || read.command->rare() != nullptr) return {};
  const std::size_t hash = cache_stripe::hash_of(read.command->wire());
  __builtin_prefetch(&slot_versions_[to_index(read.slot)]);
  part& home = part_of(hash_of(*key));
  const std::lock_guard lock(home.mutex);
  const cache_ref& found = home.entries.find(read.command->wire(), hash, [&] {
    if (now == never) now = clock.now();
  });
  if (!found) return {};
  const cache_terms& terms = found->terms;
  if (now >= terms.expires || !terms.source->tracked || !slot_is_current(terms.stamp)) {
    home.entries.erase(*found);
    return {};
  }
  if (now - terms.asked >= std::chrono::milliseconds(read.overrides.cache_ms)) return {};
  if (!terms.from_primary && read.overrides.read == read_policy::primary) return {};
  cache_stripe::mark_used(*found);
  if (count_hit) ++home.hits;
  return found;
}

// A sweep counts itself and then voids the slots, so the slot's version is read first.
std::optional<cache_stamp> near_cache::stamp(std::string_view key, hash_slot slot) {
  const std::uint64_t hash = hash_of(key);
  const std::uint32_t slot_version = slot_versions_[to_index(slot)];
  const std::lock_guard lock(part_of(hash).mutex);
  if (group_of(hash).writes > 0 || sweeps_ > 0) return std::nullopt;
  return cache_stamp{hash, slot, group_of(hash).version, slot_version};
}

bool near_cache::is_current(const cache_stamp& taken) {
  const std::lock_guard lock(part_of(taken.key).mutex);
  return group_of(taken.key).version == taken.key_version && slot_is_current(taken);
}

void near_cache::store(cache_ref entry) {
  const cache_stamp& taken = entry->terms.stamp;
  part& home = part_of(taken.key);
  const std::lock_guard lock(home.mutex);
  if (group_of(taken.key).version != taken.key_version || !slot_is_current(taken) ||
      !entry->terms.source->tracked || entry->footprint() > part_bytes_) {
    ++home.discarded_fills;
    return;
  }
  home.evictions += home.entries.insert(std::move(entry), part_bytes_);
}

void near_cache::change(part& locked, std::uint64_t key) {
  ++group_of(key).version;
  locked.invalidations += locked.entries.erase_key(key);
}

void near_cache::invalidate(std::string_view key) {
  const std::uint64_t hash = hash_of(key);
  const std::lock_guard lock(part_of(hash).mutex);
  change(part_of(hash), hash);
}

std::uint64_t near_cache::begin_write(std::string_view key) {
  const std::uint64_t hash = hash_of(key);
  const std::lock_guard lock(part_of(hash).mutex);
  ++group_of(hash).writes;
  change(part_of(hash), hash);
  return hash;
}

void near_cache::end_write(std::uint64_t key) {
  const std::lock_guard lock(part_of(key).mutex);
  --group_of(key).writes;
}

void near_cache::begin_sweep() noexcept {
  ++sweeps_;
  for (auto& version : slot_versions_) ++version;
}

void near_cache::clear() {
  for (part& each : parts_) {
    const std::lock_guard lock(each.mutex);
    each.entries.clear();
  }
}

cache_stats near_cache::read_stats() {
  cache_stats total{.misses = misses_, .joined = joins_};
  for (part& each : parts_) {
    const std::lock_guard lock(each.mutex);
    total.hits += each.hits;
    total.invalidations += each.invalidations;
    total.evictions += each.evictions;
    total.discarded_fills += each.discarded_fills;
    total.entries += each.entries.size();
    total.bytes += each.entries.bytes();
  }
  return total;
}

}  // namespace slotwise::core
