// What the pool decides: whether to grow or to clean, and which segment.
#include <algorithm>
#include <array>

#include "server/storage/segment_pool.hpp"
#include "server/storage/store.hpp"

namespace slotwise::storage {
namespace {

// Cleaning a segment must free this share of it, in 24ths. The last is just above what bad packing
// can lose, and below what `limit_of` leaves as garbage on average: a full store can be cleaned.
constexpr std::int64_t gain_rather_than_growing = 21;
constexpr std::int64_t gain_rather_than_evicting = 12;
constexpr std::int64_t gain_at_leisure = 3;
constexpr std::int64_t gain_when_pressed = 1;

constexpr std::uint32_t ticks_after_fruitless_survey = 10;

}  // namespace

bool segment_pool::can_grow() const noexcept {
  return allocated_ < layout_.max_segments() && growth_rest_ == 0;
}

bool segment_pool::pressed() const noexcept {
  return most_wanted_ > 0 || free_.size() < floor_for(claimant::write);
}

void segment_pool::plan() {
  if (!started_) return;
  // Cleaning starts this far ahead of need, so that writes do not feel it.
  const std::uint32_t margin =
      std::clamp(allocated_ / 64, 1U, 64U) + static_cast<std::uint32_t>(workers_.size());
  const std::uint32_t target = floor_for(claimant::write) + margin + most_wanted_;
  at_leisure_ = free_.size() + margin / 2 >= target;
  while (free_.size() + condemned_ < target) {
    const std::optional<victim> chosen = choose_victim();
    if (!chosen) break;
    condemn(*chosen);
  }

  // Growing stays ahead of what is live, since the file system may refuse at any time.
  std::uint64_t wanted_room = static_cast<std::uint64_t>(live_total_.load()) / 4 * 5;
  for (const worker_state& worker : workers_)
    wanted_room = std::max(wanted_room, worker.wanted_room);
  const bool short_of_space = free_.size() + condemned_ < target || wanted_room > room_bytes_;
  if (short_of_space && can_grow() && !should_grow_.exchange(true)) wake(1);
}

growth_order segment_pool::next_growth() const {
  const std::scoped_lock guard(lock_);
  // Small steps in turn spread the keys over several devices.
  const std::uint32_t step = std::clamp(allocated_ / 8, 8U, layout_.devices.size() > 1 ? 8U : 128U);
  growth_order order;
  double least_share = 1;
  for (std::uint32_t device = 0; device < layout_.devices.size(); ++device) {
    const std::uint32_t most = layout_.devices[device].max_segments;
    const double share = most == 0 ? 1 : static_cast<double>(allocated_on_[device]) / most;
    if (share >= least_share) continue;
    least_share = share;
    order = {device, std::min(step, most - allocated_on_[device])};
  }
  return order;
}

bool segment_pool::deletions_needed(const segment& candidate) const noexcept {
  if (candidate.deleting.bytes == 0) return false;
  bool needed = false;
  for_each_worker(candidate.holders, [&](std::size_t worker) {
    const generation oldest_held = workers_[worker].held.begin()->first;
    needed |= oldest_held != candidate.opened && oldest_held <= candidate.deleting.horizon;
  });
  return needed;
}

std::int64_t segment_pool::gain_of(const segment& candidate) const noexcept {
  const std::int64_t kept = candidate.live.load(std::memory_order_relaxed) +
                            (deletions_needed(candidate) ? candidate.deleting.bytes : 0);
  return layout_.format.usable_bytes() - kept;
}

std::uint32_t segment_pool::claim_of(const segment& candidate) const noexcept {
  if (candidate.live == 0 && !deletions_needed(candidate)) return 0;
  return static_cast<std::uint32_t>(std::popcount(candidate.holders));
}

void segment_pool::take_survey() {
  std::vector<std::pair<std::int64_t, segment_id>> gains;
  std::array<std::int64_t, max_workers> held_back{};
  std::int64_t garbage = 0;
  for (segment_id id = 0; id < segments_.size(); ++id) {
    const segment& candidate = segments_[id];
    if (candidate.state != phase::retired) continue;
    const std::int64_t gain = gain_of(candidate);
    garbage += std::max<std::int64_t>(gain, 0);
    if (deletions_needed(candidate)) {
      const std::uint32_t share = candidate.deleting.bytes / std::popcount(candidate.holders);
      for_each_worker(candidate.holders, [&](std::size_t worker) { held_back[worker] += share; });
    }
    // With hardly a free segment left, one that can be finished goes before a better one.
    const bool affordable = claim_of(candidate) <= free_.size();
    if (gain > 0 && (affordable || gamble_rest_ == 0)) {
      gains.emplace_back(affordable ? gain : 0, id);
    }
  }

  // One survey serves several victims, so that its cost for each does not grow with the store.
  const std::size_t kept = std::min(gains.size(), segments_.size() / 1024 + 1);
  std::ranges::partial_sort(gains, gains.begin() + kept, std::greater());
  survey_.best.clear();
  for (std::size_t i = kept; i-- > 0;) survey_.best.push_back(gains[i].second);

  // Tombstones become garbage only once all older segments are gone, however full those are.
  survey_.holds_back_tombstones.reset();
  const auto* const most = std::ranges::max_element(held_back);
  const auto workers = static_cast<std::int64_t>(workers_.size());
  if (*most * workers > garbage / 2 && *most * workers * 24 >= layout_.format.usable_bytes()) {
    survey_.holds_back_tombstones = oldest_retired(worker_set{1} << (most - held_back.data()));
  }
}

std::optional<segment_id> segment_pool::best_victim(std::int64_t min_gain) {
  const auto good_enough = [&] {
    while (!survey_.best.empty() && segments_[survey_.best.back()].state != phase::retired) {
      survey_.best.pop_back();
    }
    return !survey_.best.empty() &&
           gain_of(segments_[survey_.best.back()]) * 24 >= min_gain * layout_.format.usable_bytes();
  };
  if (good_enough()) return survey_.best.back();
  if (survey_rest_ > 0) return std::nullopt;
  take_survey();
  if (good_enough()) return survey_.best.back();
  survey_rest_ = ticks_after_fruitless_survey;
  return std::nullopt;
}

std::optional<segment_id> segment_pool::oldest_retired(worker_set among) const {
  std::optional<segment_id> found;
  for_each_worker(among, [&](std::size_t worker) {
    for (const auto& [opened, id] : workers_[worker].held) {
      if (segments_[id].state != phase::retired) continue;
      if (!found || opened < segments_[*found].opened) found = id;
      break;
    }
  });
  return found;
}

std::optional<victim> segment_pool::choose_victim() {
  const std::uint64_t wanted = std::uint64_t{most_wanted_} * layout_.format.usable_bytes();
  const auto live = static_cast<std::uint64_t>(live_total_.load());
  const bool must_evict =
      evicting_ && !can_grow() && live + wanted > limit_of(room_bytes_) / 10 * 9;
  const std::int64_t min_gain = can_grow()   ? gain_rather_than_growing
                                : must_evict ? gain_rather_than_evicting
                                : pressed()  ? gain_when_pressed
                                             : gain_at_leisure;
  std::optional<segment_id> chosen = best_victim(min_gain);
  const bool evict = must_evict && !chosen;
  if (evict) {
    chosen = oldest_retired(UINT64_MAX >> (64 - workers_.size()));
  } else if (const auto oldest = survey_.holds_back_tombstones;
             oldest && segments_[*oldest].state == phase::retired && !can_grow() &&
             (!chosen || oldest_next_)) {
    chosen = oldest;  // In turn with the best, since writes may be waiting for what that frees.
  }
  if (!chosen) return std::nullopt;

  // Cleaners must not each take a free segment, and then all lack one to finish. Alone, a victim is
  // worth a try anyway: what it holds may fit in the open segments.
  const bool affordable = claimed_ + claim_of(segments_[*chosen]) <= free_.size();
  if (!affordable && (condemned_ > 0 || gamble_rest_ > 0)) return std::nullopt;
  oldest_next_ = chosen != survey_.holds_back_tombstones;
  return victim{*chosen, evict};
}

void segment_pool::condemn(victim chosen) {
  segment& doomed = segments_[chosen.id];
  doomed.state = phase::condemned;
  doomed.cleaning = doomed.holders;
  doomed.claim = static_cast<std::uint8_t>(claim_of(doomed));
  claimed_ += doomed.claim;
  ++condemned_;
  for_each_worker(doomed.holders,
                  [&](std::size_t worker) { workers_[worker].victims.push_back(chosen); });
  have_victims_ |= doomed.holders;
  wake(doomed.holders);
}

}  // namespace slotwise::storage
