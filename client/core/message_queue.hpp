// The bounded queue between the loop, which hears messages, and one subscriber.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <span>

#include <slotwise/detail/milestone.hpp>
#include <slotwise/message.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

/// The loop never waits for a subscriber: that would hold up every other one, and every call.
class message_queue {
public:
  using receiver = detail::waiter<message>;

  explicit message_queue(const subscriber_options& limits) : limits_(limits) {}

  // For any thread.

  /// The next message, or why none will come. Nothing if neither is there by `deadline`.
  std::optional<result<message>> pop(time_point deadline);
  std::optional<message> try_pop();
  /// Lines `next` up for a message. True if serve() is needed for that, rather than a push().
  bool await(receiver& next);
  /// Takes no more messages. The first cause stands.
  void end(const error& cause);
  std::optional<error> ending() const;

  // For the loop. These run receivers.

  /// Gives the number of messages that this cost.
  std::uint64_t push(message arrived);
  void serve();
  void cancel(std::span<const std::uint64_t> sorted_tickets);
  void abandon();

private:
  struct entry {
    message content;
    std::uint64_t dropped_before = 0;
  };

  bool has_room(const message& arrived) const noexcept;
  bool has_message() const noexcept { return !entries_.empty() || dropped_at_end_ > 0; }
  std::uint64_t add(message&& arrived);
  entry take_front();
  message take();

  const subscriber_options limits_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<entry> entries_;
  std::deque<receiver*> receivers_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_at_end_ = 0;
  std::optional<error> ending_;
  bool serving_ = false;
};

}  // namespace slotwise::core
