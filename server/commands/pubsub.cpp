// Subscribing, publishing, and PUBSUB.
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/call_scope.hpp"
#include "server/commands/glob.hpp"
#include "server/commands/usage.hpp"
#include "server/messages/recipient.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace publishing {

using messages::topic_kind;

// A pattern that takes too many steps does not match.
bool matches(std::string_view pattern, std::string_view channel) {
  return glob(pattern).matches(channel);
}

// Writes the redirection if a sharded channel is another shard's. Replicas serve their shard's.
bool belongs_here(node_call& call) {
  const hash_slot slot = slot_of(call.words[1]);
  if (call.node.cluster.holds(slot)) return true;
  const auto view = call.node.cluster.view();
  if (view->holds(slot)) return true;
  call.reply.error(view->redirection(slot));
  return false;
}

void confirm(node_call& call, std::optional<std::string_view> name, std::size_t count) {
  call.reply.push(3);
  call.reply.string(proto::to_lower(call.words.front()));
  name ? call.reply.string(*name) : call.reply.null();
  call.reply.natural(count);
}

template <topic_kind Kind>
void subscribe(node_call& call) {
  if (Kind == topic_kind::sharded && call.client.in_exec) {
    return call.reply.error("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
  }
  if (Kind == topic_kind::sharded && !belongs_here(call)) return;
  messages::recipient& client = call.client.open_recipient();
  client.order = messages::reply_order::first_push;
  for (const std::string_view name : call.words.subspan(1)) {
    client.subscribe({Kind, name, matches});
    confirm(call, name, client.count_beside(Kind));
  }
}

template <topic_kind Kind>
void unsubscribe(node_call& call) {
  const auto names = call.words.subspan(1);
  if (Kind == topic_kind::sharded && !names.empty() && !belongs_here(call)) return;
  messages::recipient& client = call.client.open_recipient();
  client.order = messages::reply_order::last_push;
  const auto leave = [&](std::string_view name) {
    client.unsubscribe({Kind, name});
    confirm(call, name, client.count_beside(Kind));
  };
  if (!names.empty()) {
    std::ranges::for_each(names, leave);
  } else if (client.topics(Kind).empty()) {
    confirm(call, std::nullopt, client.count_beside(Kind));
  } else {
    while (!client.topics(Kind).empty()) leave(std::string(*client.topics(Kind).begin()));
  }
}

template <bool Sharded>
void publish(node_call& call) {
  if (Sharded && !belongs_here(call)) return;
  const std::size_t count = call.node.messages.publish({call.words[1], call.words[2], Sharded});
  call.reply.natural(count);
}

// The attempt may yet be thrown away, so the message waits for its commit.
template <bool Sharded>
void publish_nested(data_call& call) {
  const std::size_t bytes =
      call.words[1].size() + call.words[2].size() + 2 * messages::limits::item_bytes;
  if (call.scope->published_bytes + bytes > messages::limits::uncommitted_bytes) {
    return call.reply.error("ERR a transaction or script may publish at most 64 MiB");
  }
  call.scope->published_bytes += bytes;
  messages::hub& hub = call.scope->node.messages;
  const std::size_t count = hub.channels.receivers({call.words[1], {}, Sharded});
  call.reply.natural(count);
  call.scope->after_commit(
      [&hub, channel = std::string(call.words[1]), payload = std::string(call.words[2])] {
        hub.publish({channel, payload, Sharded});
      });
}

template <topic_kind Kind>
void list_channels(node_call& call) {
  if (call.words.size() > 3) return call.reply.error(subcommand_usage_error(call));
  std::vector<std::string> names = call.node.messages.channels.names(Kind);
  if (call.words.size() == 3) {
    glob pattern(call.words[2]);
    std::erase_if(names, [&](const std::string& name) { return !pattern.matches(name); });
    if (pattern.gave_up()) return call.reply.error(costly_pattern_error);
  }
  call.reply.strings(names);
}

template <topic_kind Kind>
void count_subscribers(node_call& call) {
  const auto names = call.words.subspan(2);
  call.reply.array(2 * names.size());
  for (const std::string_view name : names) {
    const std::size_t count = call.node.messages.channels.listeners({Kind, name});
    call.reply.string(name);
    call.reply.natural(count);
  }
}

void count_patterns(node_call& call) {
  const std::size_t count = call.node.messages.channels.size(topic_kind::pattern);
  call.reply.natural(count);
}

constexpr node_flags for_subscribers = runs::while_loading | runs::while_subscribed;

constexpr auto table = std::to_array<node_command>({
    {"psubscribe", -2, subscribe<topic_kind::pattern>, for_subscribers},
    node_command{"publish", 3, publish<false>, runs::while_loading}.or_nested(
        publish_nested<false>),
    {"pubsub|channels", -2, list_channels<topic_kind::channel>, runs::while_loading},
    {"pubsub|help", 2, reply_with_help, runs::while_loading},
    {"pubsub|numpat", 2, count_patterns, runs::while_loading},
    {"pubsub|numsub", -2, count_subscribers<topic_kind::channel>, runs::while_loading},
    {"pubsub|shardchannels", -2, list_channels<topic_kind::sharded>, runs::while_loading},
    {"pubsub|shardnumsub", -2, count_subscribers<topic_kind::sharded>, runs::while_loading},
    {"punsubscribe", -1, unsubscribe<topic_kind::pattern>, for_subscribers},
    node_command{"spublish", 3, publish<true>, runs::while_loading}.or_nested(publish_nested<true>),
    {"ssubscribe", -2, subscribe<topic_kind::sharded>, for_subscribers},
    {"subscribe", -2, subscribe<topic_kind::channel>, for_subscribers},
    {"sunsubscribe", -1, unsubscribe<topic_kind::sharded>, for_subscribers},
    {"unsubscribe", -1, unsubscribe<topic_kind::channel>, for_subscribers},
});

}  // namespace publishing
}  // namespace

std::span<const node_command> pubsub_commands() noexcept { return publishing::table; }

}  // namespace slotwise::commands
