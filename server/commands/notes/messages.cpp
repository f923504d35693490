// The notes on pub/sub and tracking.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> message_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"client|caching", connection, "Says whether to track the next command.", "", "YES | NO"},
      {"client|getredir", connection, "Says which client gets this one's invalidations."},
      {"client|tracking", connection, "Has the server tell when cached keys change.", "",
       "(ON | OFF) [REDIRECT <client-id>] [PREFIX <prefix>]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]"},
      {"client|trackinginfo", connection, "Describes this connection's tracking."},
      {"psubscribe", pubsub, "Listens to channels that match patterns.", "", "<pattern>..."},
      {"publish", pubsub | fast, "Sends a message to all nodes.", "", "<channel> <message>"},
      {"pubsub", 0, "Describes this node's subscriptions."},
      {"pubsub|channels", pubsub, "Lists the channels that have subscribers.", "", "[<pattern>]"},
      {"pubsub|help", 0, "Lists the subcommands."},
      {"pubsub|numpat", pubsub, "Counts the patterns that have subscribers."},
      {"pubsub|numsub", pubsub, "Counts the subscribers of channels.", "", "[<channel>]..."},
      {"pubsub|shardchannels", pubsub, "As CHANNELS, for sharded ones.", "", "[<pattern>]"},
      {"pubsub|shardnumsub", pubsub, "As NUMSUB, for sharded ones.", "", "[<channel>]..."},
      {"punsubscribe", pubsub, "Stops listening to patterns, or to all.", "", "[<pattern>]..."},
      {"spublish", pubsub | fast, "Sends a message to one shard.", "not_key",
       "<channel> <message>"},
      {"ssubscribe", pubsub, "Listens to sharded channels.", "not_key", "<channel>..."},
      {"subscribe", pubsub, "Listens to channels.", "", "<channel>..."},
      {"sunsubscribe", pubsub, "Stops listening to sharded channels, or to all.", "not_key",
       "[<channel>]..."},
      {"unsubscribe", pubsub, "Stops listening to channels, or to all.", "", "[<channel>]..."},
  });
  return table;
}

}  // namespace slotwise::commands
