// The segments of a store: which are free, which to clean next, and when to take more of a device.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "server/storage/layout.hpp"
#include "server/storage/stats.hpp"

namespace slotwise::storage {

/// A bit for each worker.
using worker_set = std::uint64_t;

/// The tombstones and voidings in a segment.
struct deletions {
  std::uint32_t bytes = 0;
  generation horizon = generation::none;  ///< The latest of theirs.

  void add(const deletions& more) noexcept {
    bytes += more.bytes;
    horizon = std::max(horizon, more.horizon);
  }
};

struct held_segment {
  segment_id id = 0;
  generation opened = generation::none;
};

struct victim {
  segment_id id = 0;
  bool evict = false;  ///< Delete the keys that nobody has used, instead of moving them.
};

struct growth_order {
  std::uint32_t device = 0;
  std::uint32_t segments = 0;
};

/// Those who may take free segments, by how many they must leave.
enum class claimant : std::uint8_t { cleaner, deletion, write };

/// The one thing that workers share. They lock it about once for each segment that they fill; what
/// each write needs is atomic.
///
/// A segment is free, then open in one worker's log, then retired, then condemned, and free again
/// once each of its holders has cleaned it. It has several holders only if it was written with
/// another number of workers.
class segment_pool {
public:
  segment_pool(const store_layout& layout, std::size_t workers, std::uint32_t run);

  /// The fewest segments with which so many workers can store anything.
  static std::uint32_t min_segments(std::size_t workers) noexcept;

  // --- Opening

  /// Each segment that has a header is added once, before any worker starts.
  void add(segment_id id, const segment_header& header);
  /// Oldest first.
  std::vector<held_segment> inherited_by(std::size_t worker) const;
  /// `wake` is called with the lock held. An empty one detaches the worker.
  void attach(std::size_t worker, std::function<void()> wake);
  /// Until every worker has loaded, it is not known what is live.
  void start_cleaning();

  // --- Accounting, in terms of `segment_format::cost`

  /// Of a segment that the caller holds.
  generation generation_of(segment_id id) const noexcept { return segments_[id].opened; }
  std::atomic<std::uint32_t>& live_in(segment_id id) noexcept { return segments_[id].live; }
  std::atomic<std::int64_t>& live_total() noexcept { return live_total_; }
  void add_deletions(segment_id id, const deletions& found);
  /// While set, the worker has yet to take deleted records off `live_in`.
  void set_reaping(std::size_t worker, bool reaping);

  /// What could be live in the segments that the store has, or could have, were there no garbage.
  std::uint64_t room_bytes() const noexcept { return room_bytes_.load(std::memory_order_relaxed); }
  std::uint64_t potential_room_bytes() const;
  /// The share of some room that may be live. The rest is what makes cleaning pay.
  static constexpr std::uint64_t limit_of(std::uint64_t room) noexcept { return room / 10 * 9; }
  space_stats space() const;

  // --- Writing

  bool can_take(claimant who, std::uint32_t count) const noexcept;
  /// Appends `count` segments to `into`, or none.
  bool take(claimant who, std::uint32_t count, std::size_t worker, std::deque<held_segment>& into);
  /// All its frames are durable, and so is a later segment of the same log.
  void retire(segment_id id, const deletions& written);

  /// Says what a worker's waiting writes need, until its next call. False if waiting is in vain.
  bool want(std::size_t worker, std::uint32_t segments, std::uint64_t room_bytes);

  void set_evicting(bool evicting) noexcept { evicting_ = evicting; }
  bool evicting() const noexcept { return evicting_.load(std::memory_order_relaxed); }

  // --- Cleaning

  bool has_victim(std::size_t worker) const noexcept {
    return (have_victims_.load(std::memory_order_relaxed) >> worker & 1U) != 0;
  }
  /// So many segments are free that the cleaners can take their time.
  bool at_leisure() const noexcept { return at_leisure_.load(std::memory_order_relaxed); }
  victim next_victim(std::size_t worker);
  /// Apart from `except`, no segment that may hold the worker's keys is older than this.
  generation oldest(std::size_t worker, segment_id except) const;
  /// Whether the worker has anything to move out of it.
  bool is_empty(segment_id id, std::size_t worker) const;
  /// The worker will take no more segments for it.
  void moved_out(segment_id id);
  /// The worker is done with a victim, or else gives up. True if the caller is to free it.
  bool release(segment_id id, std::size_t worker, bool emptied);
  /// Their free headers are durable.
  void freed(const std::vector<segment_id>& ids);

  // --- Growing, which is worker 0's job

  bool should_grow() const noexcept { return should_grow_.load(std::memory_order_relaxed); }
  growth_order next_growth() const;
  /// `added` has free headers. If it is empty, the file system is full.
  void grew(const std::vector<segment_id>& added);

  void tick();

private:
  enum class phase : std::uint8_t { absent, free, open, retired, condemned };

  struct segment {
    std::atomic<std::uint32_t> live = 0;
    phase state = phase::absent;
    bool abandoned = false;
    std::uint8_t claim = 0;  // Free segments that its holders may still take for it.
    deletions deleting;
    generation opened = generation::none;
    worker_set holders = 0;
    worker_set cleaning = 0;
  };

  struct worker_state {
    std::function<void()> wake;
    std::map<generation, segment_id> held;
    std::deque<victim> victims;
    std::uint32_t open = 0;
    std::uint32_t wanted_segments = 0;
    std::uint64_t wanted_room = 0;
    bool reaping = false;
  };

  // What the last look at all segments found.
  struct survey {
    std::vector<segment_id> best;  // The very best last.
    std::optional<segment_id> holds_back_tombstones;
  };

  std::uint32_t floor_for(claimant who) const noexcept;
  std::uint64_t room_in(std::uint32_t segments) const noexcept;
  void make_free(segment_id id);
  void wake(worker_set workers) const;

  // The policy, in segment_policy.cpp. All of it runs with the lock held.
  void plan();
  bool can_grow() const noexcept;
  bool pressed() const noexcept;
  std::uint32_t claim_of(const segment& candidate) const noexcept;
  bool deletions_needed(const segment& candidate) const noexcept;
  std::int64_t gain_of(const segment& candidate) const noexcept;
  void take_survey();
  std::optional<segment_id> best_victim(std::int64_t min_gain);
  std::optional<segment_id> oldest_retired(worker_set among) const;
  std::optional<victim> choose_victim();
  void condemn(victim chosen);

  const store_layout& layout_;
  std::vector<segment> segments_;

  mutable std::mutex lock_;
  std::vector<worker_state> workers_;
  std::vector<std::uint32_t> allocated_on_;  // By device.
  std::deque<segment_id> free_;
  survey survey_;
  std::uint32_t allocated_ = 0;
  std::uint32_t condemned_ = 0;
  std::uint32_t claimed_ = 0;
  generation newest_;
  // Ticks until it is worth trying again.
  std::uint32_t growth_rest_ = 0;
  std::uint32_t survey_rest_ = 0;
  std::uint32_t gamble_rest_ = 0;
  bool started_ = false;
  bool oldest_next_ = false;

  std::atomic<std::uint32_t> free_count_ = 0;
  std::atomic<std::uint32_t> most_wanted_ = 0;
  std::atomic<std::uint64_t> room_bytes_ = 0;
  std::atomic<worker_set> have_victims_ = 0;
  std::atomic<bool> should_grow_ = false;
  std::atomic<bool> at_leisure_ = false;
  std::atomic<bool> evicting_ = false;
  alignas(64) std::atomic<std::int64_t> live_total_ = 0;
};

/// Calls `visit` with each worker's number.
template <class Visit>
void for_each_worker(worker_set workers, Visit visit) {
  for (; workers != 0; workers &= workers - 1) {
    visit(static_cast<std::size_t>(std::countr_zero(workers)));
  }
}

}  // namespace slotwise::storage
