// The replies that a client keeps, and the rules by which they stop being good.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <slotwise/detail/call.hpp>
#include <slotwise/stats.hpp>

#include "core/cache_stripe.hpp"

namespace slotwise::core {

/// Shared by a client's loops and callers, and for any thread. A key's entries go at once when it
/// changes. Those of a whole slot or connection are only made void, so that no event takes time in
/// proportion to the cache.
class near_cache {
public:
  explicit near_cache(std::size_t max_bytes);

  /// Whether the command's reply changes only when its one key does.
  static bool can_keep(const detail::request& command) noexcept;

  // Reading. `read` is a cached call with one key.

  /// An entry that is good enough for it, or null. If `now` is `never`, it is first read from
  /// `clock`, while the entry is on its way from memory.
  cache_ref find(const detail::call& read, time_point& now, environment& clock, bool count_hit);
  void count_miss() noexcept { misses_.fetch_add(1, std::memory_order_relaxed); }
  void count_join() noexcept { joins_.fetch_add(1, std::memory_order_relaxed); }

  // Filling.

  /// To be taken before the read is sent. Nothing while the client is writing the key.
  std::optional<cache_stamp> stamp(std::string_view key, hash_slot slot);
  bool is_current(const cache_stamp& taken);
  /// Keeps the entry, unless its stamp has gone stale or it is too large.
  void store(cache_ref entry);

  // Changes.

  /// The server says that the key has changed.
  void invalidate(std::string_view key);
  /// The slot has a new primary, which knows nothing of our entries.
  void void_slot(hash_slot slot) noexcept { ++slot_versions_[to_index(slot)]; }
  /// From the start of the client's own write until its end, the key is not cached.
  std::uint64_t begin_write(std::string_view key);
  void end_write(std::uint64_t key);
  /// The same for a write that may touch any key.
  void begin_sweep() noexcept;
  void end_sweep() noexcept { --sweeps_; }
  void clear();

  cache_stats read_stats();

private:
  static constexpr std::size_t key_groups = 16384;

  /// Keys share these by their hash. At worst, one key's change spoils another's fill.
  struct key_group {
    std::uint32_t version = 0;
    std::uint32_t writes = 0;
  };

  struct alignas(64) part {
    std::mutex mutex;  // Also guards the groups of its keys.
    std::uint64_t hits = 0;
    cache_stripe entries;
    std::uint64_t invalidations = 0;
    std::uint64_t evictions = 0;
    std::uint64_t discarded_fills = 0;
  };

  static std::uint64_t hash_of(std::string_view key) noexcept {
    return std::hash<std::string_view>()(key);
  }
  part& part_of(std::uint64_t key) noexcept { return parts_[key & (parts_.size() - 1)]; }
  key_group& group_of(std::uint64_t key) noexcept { return groups_[key % key_groups]; }
  bool slot_is_current(const cache_stamp& taken) const noexcept {
    return slot_versions_[to_index(taken.slot)] == taken.slot_version;
  }
  void change(part& locked, std::uint64_t key);

  std::vector<part> parts_;
  const std::size_t part_bytes_;
  std::vector<key_group> groups_ = std::vector<key_group>(key_groups);
  std::vector<std::atomic<std::uint32_t>> slot_versions_ =
      std::vector<std::atomic<std::uint32_t>>(slot_count);
  alignas(64) std::atomic<std::uint32_t> sweeps_{0};
  std::atomic<std::uint64_t> misses_{0};
  std::atomic<std::uint64_t> joins_{0};
};

}  // namespace slotwise::core
