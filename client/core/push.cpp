// One table of the three kinds of topic, read in both directions.
#include "core/push.hpp"

#include <array>

namespace slotwise::core {
namespace {

struct topic_words {
  // Not the table's row, which keeps users from sending this on a shared connection.
  proto::command_info subscribe;
  std::string_view unsubscribe;
  std::string_view message;
};

// In the order of topic_kind.
constexpr std::array<topic_words, 3> words_of_topics = {{
    {{"subscribe", 2, proto::flag::harmless}, "unsubscribe", "message"},
    {{"psubscribe", 2, proto::flag::harmless}, "punsubscribe", "pmessage"},
    {{"ssubscribe", 2, proto::flag::harmless, 1, 1, 1}, "sunsubscribe", "smessage"},
}};

}  // namespace

std::optional<push> read_push(resp::view reply) {
  if (reply.size() < 3) return std::nullopt;
  const std::string_view word = reply[0].text();
  for (const auto kind : {topic_kind::channel, topic_kind::pattern, topic_kind::sharded}) {
    const topic_words& words = words_of_topics[static_cast<std::size_t>(kind)];
    const std::string_view name = reply[1].text();
    if (word == words.message) {
      const std::size_t last = reply.size() - 1;
      return push{push::event::message, kind, name, reply[last - 1].text(), reply[last].text()};
    }
    if (word == words.subscribe.name) return push{push::event::subscribed, kind, name};
    if (word == words.unsubscribe) return push{push::event::unsubscribed, kind, name};
  }
  return std::nullopt;
}

detail::request subscribe_request(const topic& wanted) {
  const auto& row = words_of_topics.at(static_cast<std::size_t>(wanted.kind())).subscribe;
  detail::request made(&row);
  made.add(row.name);
  made.add(wanted.name());
  made.seal();
  made.mark_subscribing();
  return made;
}

bool confirms(const push& heard, const detail::request& asked) {
  return subscribe_request(topic(heard.kind, heard.name)).wire() == asked.wire();
}

std::string_view unsubscribe_word(topic_kind kind) {
  return words_of_topics.at(static_cast<std::size_t>(kind)).unsubscribe;
}

}  // namespace slotwise::core
