// The words of pub/sub: what is said to a server, and what it pushes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/detail/request.hpp>
#include <slotwise/message.hpp>
#include <slotwise/resp/view.hpp>

namespace slotwise::core {

/// Its views point into the reply that it was read from.
struct push {
  enum class event : std::uint8_t { message, subscribed, unsubscribed };

  event what = event::message;
  topic_kind kind = topic_kind::channel;
  std::string_view name;  ///< Of the topic.
  std::string_view channel;
  std::string_view payload;
};

/// Reads what came on a subscriber's connection: a push in RESP3, an array in RESP2.
std::optional<push> read_push(resp::view reply);

/// One topic a command, so that each command has one answer and one slot.
detail::request subscribe_request(const topic& wanted);
/// Whether `heard` is about the topic that `asked` subscribes to.
bool confirms(const push& heard, const detail::request& asked);
std::string_view unsubscribe_word(topic_kind kind);

}  // namespace slotwise::core
