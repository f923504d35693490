// The pool's bookkeeping. What it decides is in segment_policy.cpp.
#include "server/storage/segment_pool.hpp"

#include <cassert>
#include <numeric>

namespace slotwise::storage {
namespace {

constexpr worker_set only(std::size_t worker) noexcept { return worker_set{1} << worker; }

// Each worker's cleaner may need a new segment before any is freed, and one more for what did not
// pack as well as it had. Deletions get one beyond that, so that they need not wait for writes.
constexpr std::uint32_t floor_of(claimant who, std::size_t workers) noexcept {
  const auto for_cleaners = static_cast<std::uint32_t>(workers) + 1;
  return who == claimant::cleaner ? 0 : for_cleaners + (who == claimant::write ? 1 : 0);
}

// Never holds live data for long: the floor, each log's open segment, and the next one to open.
constexpr std::uint32_t reserve_of(std::size_t workers) noexcept {
  return floor_of(claimant::write, workers) + static_cast<std::uint32_t>(workers) + 1;
}

constexpr std::uint32_t ticks_after_failed_growth = 50;
constexpr std::uint32_t ticks_after_failed_cleaning = 50;

}  // namespace

segment_pool::segment_pool(const store_layout& layout, std::size_t workers, std::uint32_t run)
    : layout_(layout),
      segments_(layout.max_segments()),
      workers_(workers),
      allocated_on_(layout.devices.size()),
      newest_(start_of_run(run)) {}

std::uint32_t segment_pool::min_segments(std::size_t workers) noexcept {
  return reserve_of(workers) + 2;
}

std::uint32_t segment_pool::floor_for(claimant who) const noexcept {
  return floor_of(who, workers_.size());
}

std::uint64_t segment_pool::room_in(std::uint32_t segments) const noexcept {
  const std::uint32_t beyond_reserve = segments - std::min(segments, reserve_of(workers_.size()));
  return std::uint64_t{beyond_reserve} * layout_.format.usable_bytes();
}

void segment_pool::add(segment_id id, const segment_header& header) {
  ++allocated_on_[layout_.address({id, 0}).device];
  room_bytes_ = room_in(++allocated_);
  if (header.opened == generation::none) return make_free(id);
  segment& added = segments_[id];
  added.state = phase::retired;
  added.opened = header.opened;
  const std::size_t common = std::gcd(std::size_t{header.workers}, workers_.size());
  for (std::size_t worker = header.worker % common; worker < workers_.size(); worker += common) {
    added.holders |= only(worker);
    workers_[worker].held.emplace(header.opened, id);
  }
}

void segment_pool::make_free(segment_id id) {
  segment& emptied = segments_[id];
  assert(emptied.live == 0);
  for_each_worker(emptied.holders,
                  [&](std::size_t worker) { workers_[worker].held.erase(emptied.opened); });
  emptied.state = phase::free;
  emptied.holders = 0;
  emptied.deleting = {};
  free_.push_back(id);
  ++free_count_;
}

std::vector<held_segment> segment_pool::inherited_by(std::size_t worker) const {
  const std::scoped_lock guard(lock_);
  std::vector<held_segment> all;
  for (const auto& [opened, id] : workers_[worker].held) all.push_back({id, opened});
  return all;
}

void segment_pool::attach(std::size_t worker, std::function<void()> wake) {
  const std::scoped_lock guard(lock_);
  workers_[worker].wake = std::move(wake);
}

void segment_pool::wake(worker_set workers) const {
  for_each_worker(workers, [&](std::size_t worker) {
    if (workers_[worker].wake) workers_[worker].wake();
  });
}

void segment_pool::start_cleaning() {
  const std::scoped_lock guard(lock_);
  started_ = true;
  plan();
}

void segment_pool::add_deletions(segment_id id, const deletions& found) {
  const std::scoped_lock guard(lock_);
  segments_[id].deleting.add(found);
}

void segment_pool::set_reaping(std::size_t worker, bool reaping) {
  const std::scoped_lock guard(lock_);
  workers_[worker].reaping = reaping;
}

std::uint64_t segment_pool::potential_room_bytes() const {
  const std::scoped_lock guard(lock_);
  return room_in(can_grow() ? layout_.max_segments() : allocated_);
}

space_stats segment_pool::space() const {
  const std::uint64_t limit = limit_of(potential_room_bytes());
  const std::scoped_lock guard(lock_);
  const std::uint64_t size = layout_.format.segment_bytes();
  return {.capacity_bytes = layout_.capacity_bytes,
          .allocated_bytes = allocated_ * size,
          .free_bytes = free_.size() * size,
          .live_bytes = static_cast<std::uint64_t>(live_total_.load()),
          .limit_bytes = limit};
}

bool segment_pool::can_take(claimant who, std::uint32_t count) const noexcept {
  // Small writes leave what a large one is waiting for, or it might wait for ever.
  const std::uint32_t large = most_wanted_.load(std::memory_order_relaxed);
  const std::uint32_t left = who == claimant::write && count <= 1 && large > 1 ? large : 0;
  return free_count_.load(std::memory_order_relaxed) >= floor_for(who) + count + left;
}

bool segment_pool::take(claimant who, std::uint32_t count, std::size_t worker,
                        std::deque<held_segment>& into) {
  const std::scoped_lock guard(lock_);
  if (!can_take(who, count)) return false;
  for (; count > 0; --count) {
    const segment_id id = free_.front();
    free_.pop_front();
    --free_count_;
    newest_ = generation{static_cast<std::uint64_t>(newest_) + 1};
    segments_[id].state = phase::open;
    segments_[id].opened = newest_;
    segments_[id].holders = only(worker);
    workers_[worker].held.emplace(newest_, id);
    ++workers_[worker].open;
    into.push_back({id, newest_});
  }
  plan();
  return true;
}

void segment_pool::retire(segment_id id, const deletions& written) {
  const std::scoped_lock guard(lock_);
  segments_[id].state = phase::retired;
  segments_[id].deleting = written;
  for_each_worker(segments_[id].holders, [&](std::size_t worker) { --workers_[worker].open; });
  plan();
}

bool segment_pool::want(std::size_t worker, std::uint32_t segments, std::uint64_t room_bytes) {
  const std::scoped_lock guard(lock_);
  const bool news =
      workers_[worker].wanted_segments != segments || workers_[worker].wanted_room != room_bytes;
  workers_[worker].wanted_segments = segments;
  workers_[worker].wanted_room = room_bytes;
  most_wanted_ =
      std::ranges::max_element(workers_, {}, &worker_state::wanted_segments)->wanted_segments;
  if (segments == 0 && room_bytes == 0) return true;

  const auto hopeful = [this] {
    return condemned_ > 0 || should_grow_ ||
           std::ranges::any_of(workers_, [](const auto& w) { return w.open > 1 || w.reaping; });
  };
  if (!news && hopeful()) return true;
  survey_rest_ = 0;  // Nobody is turned away on old knowledge.
  plan();
  return hopeful();
}

victim segment_pool::next_victim(std::size_t worker) {
  const std::scoped_lock guard(lock_);
  std::deque<victim>& victims = workers_[worker].victims;
  const victim next = victims.front();
  victims.pop_front();
  if (victims.empty()) have_victims_ &= ~only(worker);
  return next;
}

generation segment_pool::oldest(std::size_t worker, segment_id except) const {
  const std::scoped_lock guard(lock_);
  for (const auto& [opened, id] : workers_[worker].held) {
    if (id != except) return opened;
  }
  return generation{UINT64_MAX};
}

bool segment_pool::is_empty(segment_id id, std::size_t worker) const {
  const generation others = oldest(worker, id);
  const std::scoped_lock guard(lock_);
  return segments_[id].live == 0 && segments_[id].deleting.horizon < others;
}

void segment_pool::moved_out(segment_id id) {
  const std::scoped_lock guard(lock_);
  if (segments_[id].claim == 0) return;
  --segments_[id].claim;
  --claimed_;
  plan();
}

bool segment_pool::release(segment_id id, std::size_t worker, bool emptied) {
  const std::scoped_lock guard(lock_);
  segment& cleaned = segments_[id];
  cleaned.cleaning &= ~only(worker);
  if (!emptied) cleaned.abandoned = true;
  if (cleaned.cleaning != 0) return false;
  if (!cleaned.abandoned) return true;
  cleaned.abandoned = false;
  cleaned.state = phase::retired;
  --condemned_;
  gamble_rest_ = ticks_after_failed_cleaning;
  return false;
}

void segment_pool::freed(const std::vector<segment_id>& ids) {
  const std::scoped_lock guard(lock_);
  for (const segment_id id : ids) make_free(id);
  condemned_ -= static_cast<std::uint32_t>(ids.size());
  survey_rest_ = 0;
  plan();
  for (const worker_state& worker : workers_) {
    if (worker.wanted_segments > 0 && worker.wake) worker.wake();
  }
}

void segment_pool::grew(const std::vector<segment_id>& added) {
  const std::scoped_lock guard(lock_);
  for (const segment_id id : added) add(id, {});
  if (added.empty()) growth_rest_ = ticks_after_failed_growth;
  should_grow_ = false;
  plan();
  wake(UINT64_MAX >> (64 - workers_.size()));
}

void segment_pool::tick() {
  const std::scoped_lock guard(lock_);
  for (std::uint32_t* rest : {&growth_rest_, &survey_rest_, &gamble_rest_}) {
    if (*rest > 0) --*rest;
  }
  plan();
}

}  // namespace slotwise::storage
