// What a node's clients hear without asking: published messages, and invalidations.
#pragma once

#include <cstddef>

#include "server/messages/channel_board.hpp"
#include "server/messages/counters.hpp"
#include "server/messages/publication.hpp"
#include "server/messages/relay.hpp"
#include "server/messages/tracker_board.hpp"

namespace slotwise::messages {

/// Safe to use from any thread, and never waits for a client or another node.
class hub {
public:
  hub(const server::membership& cluster, std::size_t max_tracked_keys);

  /// To this node's subscribers, whose number it gives, and to the other nodes that it concerns.
  std::size_t publish(const publication& message);

  counters counted;
  channel_board channels;
  tracker_board trackers;
  relay other_nodes;

private:
  std::size_t deliver(const publication& message);
};

}  // namespace slotwise::messages
