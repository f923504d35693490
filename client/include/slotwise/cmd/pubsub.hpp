// Publishing. To listen, see slotwise/subscriber.hpp and slotwise/async_subscriber.hpp.
#pragma once

#include <cstdint>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise::cmd {

/// Reaches `topic::channel` and `topic::pattern` on every node. Gives the number of subscriptions
/// that got it on the one node that took the command.
command<std::int64_t> publish(text_view channel, const word& payload);

/// Reaches `topic::sharded`, and costs only the channel's own shard. Gives the number of
/// connections that got it on that shard's primary.
command<std::int64_t> spublish(text_view channel, const word& payload);

}  // namespace slotwise::cmd
