// What a subscriber listens to, what it receives, and how much of that may wait for it.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>

#include <slotwise/text_view.hpp>

namespace slotwise {

enum class topic_kind : std::uint8_t { channel, pattern, sharded };

/// Something to subscribe to. Names are binary-safe.
class topic {
public:
  /// A channel without a name.
  topic() noexcept {}  // Not `= default`: GCC 12 needs this in co_await.

  /// Hears `cmd::publish` on this channel.
  static topic channel(text_view name) { return {topic_kind::channel, name}; }
  /// Hears `cmd::publish` on every channel that matches a glob, such as `orders.*`.
  static topic pattern(text_view glob) { return {topic_kind::pattern, glob}; }
  /// Hears `cmd::spublish` on this channel, which lives in a slot as a key does.
  static topic sharded(text_view name) { return {topic_kind::sharded, name}; }

  topic(topic_kind kind, text_view name) : kind_(kind), name_(name) {}

  topic_kind kind() const noexcept { return kind_; }
  const std::string& name() const noexcept { return name_; }

  std::strong_ordering operator<=>(const topic&) const = default;

private:
  topic_kind kind_ = topic_kind::channel;
  std::string name_;
};

enum class message_kind : std::uint8_t {
  published,
  interrupted,  ///< `topic` was not heard for a while, and is heard again from here on.
  overflowed,   ///< `dropped` messages and notices, of any topics, are missing at this place.
};

/// A published message, or the notice of a gap between messages.
struct message {
  message_kind kind = message_kind::published;
  slotwise::topic topic;  ///< The subscription that brought it.
  std::string channel;    ///< Where it was published.
  std::string payload;
  std::uint64_t dropped = 0;

  /// Whether messages may have been lost here.
  bool is_gap() const noexcept { return kind != message_kind::published; }
};

/// What happens to a message that finds its subscriber's queue full.
enum class overflow_policy : std::uint8_t {
  drop_oldest,  ///< It pushes out those that have waited longest.
  drop_newest,  ///< It is dropped.
  close,        ///< The subscriber ends. What is queued comes first, and then `errc::overloaded`.
};

/// The limits of one subscriber's queue. An empty queue takes a message of any size.
struct subscriber_options {
  std::size_t max_messages = 65'536;
  std::size_t max_bytes = std::size_t{32} << 20U;  ///< Of names and payloads.
  overflow_policy overflow = overflow_policy::drop_oldest;
};

}  // namespace slotwise
