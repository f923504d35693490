// Hands over mail and reports, and wakes those who wait for followers.
#include "server/replication/board.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace slotwise::replication {
namespace {

/// Leaves out what moves all the time.
bool alike(const status& one, const status& other, bool offsets_matter) {
  const auto offset = [&](std::uint64_t value) { return offsets_matter ? value : 0; };
  const auto own = [&](const status& of) {
    return std::tuple(of.serial, of.loaded, of.failed, of.has_keys, of.copy, of.at.in_term,
                      offset(of.at.offset), of.connected, of.in_sync);
  };
  const auto follower = [&](const follower_status& of) {
    return std::tuple(std::string_view(of.id.text), of.connected, of.in_sync, offset(of.offset),
                      of.promise_asked_at == time_point());
  };
  const auto move = [](const move_status& of) { return std::pair(of.id, of.state); };
  return own(one) == own(other) &&
         std::ranges::equal(one.followers, other.followers, {}, follower, follower) &&
         std::ranges::equal(one.exports, other.exports, {}, move, move) &&
         std::ranges::equal(one.imports, other.imports, {}, move, move);
}

}  // namespace

board::board(duty first) { last_.full.what = first; }

void board::leave(const std::function<void(inbox&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(inbox_);
}

inbox board::collect() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(inbox_, {.stop = inbox_.stop});
}

void board::publish(report next) {
  std::unique_lock lock(mutex_);
  const bool news = !alike(last_.brief, next.brief, next.offsets_matter) ||
                    (next.offsets_matter && !last_.offsets_matter);
  std::swap(last_, next);
  std::erase_if(waiters_, [this](const auto& each) { return wake_if_due(each.second); });
  lock.unlock();

  if (!news) return;
  const std::scoped_lock listening(listener_mutex_);
  if (listener_) listener_();
}

void board::note_promise() {
  const std::scoped_lock lock(mutex_);
  promised_at_ = time_point::clock::now();
}

status board::brief() const {
  const std::scoped_lock lock(mutex_);
  status now = last_.brief;
  now.promised_at = promised_at_;
  return now;
}

details board::full() const {
  const std::scoped_lock lock(mutex_);
  return last_.full;
}

void board::on_change(std::function<void()> changed) {
  const std::scoped_lock lock(listener_mutex_);
  listener_ = std::move(changed);
}

bool board::leads_at(position place) const noexcept {
  const std::optional<position>& from = last_.leads_from;
  return from && place.in_term == from->in_term &&
         (place.offset == 0 || place.offset >= from->offset);
}

std::size_t board::count_at(position place) const noexcept {
  if (!leads_at(place)) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(
      last_.confirmed, [&](std::uint64_t offset) { return offset >= place.offset; }));
}

bool board::wake_if_due(const waiter& each) const {
  const bool due = !leads_at(each.place) || count_at(each.place) >= each.count;
  if (due) each.wake();
  return due;
}

bool board::still_leads(position place) const {
  const std::scoped_lock lock(mutex_);
  return leads_at(place);
}

std::size_t board::followers_at(position place) const {
  const std::scoped_lock lock(mutex_);
  return count_at(place);
}

wait_id board::await(position place, std::size_t count, std::function<void()> wake) {
  const std::scoped_lock lock(mutex_);
  const wait_id id{++waits_};
  waiter fresh{place, count, std::move(wake)};
  if (!wake_if_due(fresh)) waiters_.emplace(id, std::move(fresh));
  return id;
}

void board::cancel(wait_id wait) {
  const std::scoped_lock lock(mutex_);
  waiters_.erase(wait);
}

bool board::awaited() const {
  const std::scoped_lock lock(mutex_);
  return !waiters_.empty();
}

}  // namespace slotwise::replication
