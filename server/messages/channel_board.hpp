// Who on this node listens to which channels and patterns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/messages/inbox.hpp"
#include "server/messages/publication.hpp"

namespace slotwise::messages {

enum class topic_kind : std::uint8_t { channel, pattern, sharded };
inline constexpr std::array topic_kinds = {topic_kind::channel, topic_kind::pattern,
                                           topic_kind::sharded};

/// Something for each kind of topic.
template <class Value>
struct by_topic_kind {
  Value& operator[](topic_kind kind) noexcept { return each[static_cast<std::size_t>(kind)]; }
  const Value& operator[](topic_kind kind) const noexcept {
    return each[static_cast<std::size_t>(kind)];
  }

  std::array<Value, topic_kinds.size()> each{};
};

struct topic {
  topic_kind kind = topic_kind::channel;
  std::string_view name;
  bool (*matches)(std::string_view pattern, std::string_view channel) = nullptr;  ///< A pattern's.
};

/// Safe to use from any thread. One lock puts all the node's messages in one order, and makes a
/// count of receivers exact.
class channel_board {
public:
  /// `listener` must be removed before it ends. It is posted nothing once that has returned.
  void add(const topic& which, inbox& listener);
  void remove(const topic& which, inbox& listener);

  /// Gives the number of receivers: a client counts once for each of its topics that applies.
  std::size_t deliver(const publication& message);
  std::size_t receivers(const publication& message) const;  ///< The same, and delivers nothing.

  std::size_t listeners(const topic& which) const;
  std::size_t size(topic_kind kind) const;
  std::vector<std::string> names(topic_kind kind) const;

private:
  struct audience {
    decltype(topic::matches) matches = nullptr;
    std::set<inbox*> listeners;
  };

  template <class Visit>
  void for_each_audience(const publication& message, Visit visit) const;

  mutable std::mutex mutex_;
  by_topic_kind<std::map<std::string, audience, std::less<>>> topics_;
};

}  // namespace slotwise::messages
