// A loss is counted at the place where it happened, and becomes a notice when that place is read.
#include "core/message_queue.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace slotwise::core {
namespace {

std::size_t queued_size(const message& each) noexcept {
  return each.topic.name().size() + each.channel.size() + each.payload.size();
}

}  // namespace

bool message_queue::has_room(const message& arrived) const noexcept {
  return entries_.empty() || (entries_.size() < limits_.max_messages &&
                              bytes_ + queued_size(arrived) <= limits_.max_bytes);
}

message_queue::entry message_queue::take_front() {
  entry front = std::move(entries_.front());
  entries_.pop_front();
  bytes_ -= queued_size(front.content);
  return front;
}

message message_queue::take() {
  std::uint64_t& dropped = entries_.empty() ? dropped_at_end_ : entries_.front().dropped_before;
  if (dropped == 0) return take_front().content;
  return {.kind = message_kind::overflowed, .dropped = std::exchange(dropped, 0)};
}

std::uint64_t message_queue::add(message&& arrived) {
  if (!has_room(arrived) && limits_.overflow == overflow_policy::close) {
    ending_ = error(errc::overloaded, "the subscriber's queue was full, with " +
                                          std::to_string(entries_.size()) +
                                          " messages: receive faster, or raise its limits");
    return 1;
  }
  if (!has_room(arrived) && limits_.overflow == overflow_policy::drop_newest) {
    ++dropped_at_end_;
    return 1;
  }
  std::uint64_t dropped = 0;
  for (; !has_room(arrived); ++dropped) {
    const std::uint64_t missing = take_front().dropped_before + 1;
    (entries_.empty() ? dropped_at_end_ : entries_.front().dropped_before) += missing;
  }
  bytes_ += queued_size(arrived);
  entries_.push_back({std::move(arrived), std::exchange(dropped_at_end_, 0)});
  return dropped;
}

std::uint64_t message_queue::push(message arrived) {
  std::unique_lock lock(mutex_);
  if (ending_) return 0;
  const std::uint64_t dropped = add(std::move(arrived));
  const bool awaited = !receivers_.empty();
  lock.unlock();
  // One arrival can be two things to take, a notice and a message, or be the end.
  dropped > 0 ? changed_.notify_all() : changed_.notify_one();
  if (awaited) serve();
  return dropped;
}

std::optional<result<message>> message_queue::pop(time_point deadline) {
  std::unique_lock lock(mutex_);
  const auto settled = [this] { return has_message() || ending_; };
  if (deadline == never) {
    changed_.wait(lock, settled);
  } else if (!changed_.wait_until(lock, deadline, settled)) {
    return std::nullopt;
  }
  return has_message() ? result<message>(take()) : result<message>(*ending_);
}

std::optional<message> message_queue::try_pop() {
  const std::lock_guard lock(mutex_);
  return has_message() ? std::optional(take()) : std::nullopt;
}

bool message_queue::await(receiver& next) {
  const std::lock_guard lock(mutex_);
  receivers_.push_back(&next);
  return !serving_ && (has_message() || ending_);
}

// A handler that asks for the next message gets it here and now. If it had to go round the loop
// for each, one read of the socket could bring more than it takes in the meantime.
void message_queue::serve() {
  std::unique_lock lock(mutex_);
  serving_ = true;
  while (!receivers_.empty() && has_message()) {
    receiver* const next = receivers_.front();
    receivers_.pop_front();
    message taken = take();
    lock.unlock();
    next->on_reached(std::move(taken));
    lock.lock();
  }
  serving_ = false;
  if (!ending_) return;
  const error cause = *ending_;
  const auto left = std::exchange(receivers_, {});
  lock.unlock();
  for (receiver* each : left) each->on_reached(cause);
}

void message_queue::cancel(std::span<const std::uint64_t> sorted_tickets) {
  std::deque<receiver*> cancelled;
  {
    const std::lock_guard lock(mutex_);
    for (receiver* each : std::exchange(receivers_, {})) {
      const bool named = std::ranges::binary_search(sorted_tickets, each->ticket);
      (named ? cancelled : receivers_).push_back(each);
    }
  }
  for (receiver* each : cancelled) {
    each->on_reached(error(errc::cancelled, "the wait was cancelled"));
  }
}

void message_queue::abandon() {
  end(detail::client_closed());
  std::unique_lock lock(mutex_);
  const auto left = std::exchange(receivers_, {});
  lock.unlock();
  for (receiver* each : left) each->on_abandon();
}

void message_queue::end(const error& cause) {
  {
    const std::lock_guard lock(mutex_);
    if (!ending_) ending_ = cause;
  }
  changed_.notify_all();
}

std::optional<error> message_queue::ending() const {
  const std::lock_guard lock(mutex_);
  return ending_;
}

}  // namespace slotwise::core
