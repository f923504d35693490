// What other nodes have sent is only delivered, and never passed on.
#include "server/messages/hub.hpp"

namespace slotwise::messages {

hub::hub(const server::membership& cluster, std::size_t max_tracked_keys)
    : trackers(max_tracked_keys),
      other_nodes(cluster, counted, [this](const publication& message) { deliver(message); }) {}

std::size_t hub::publish(const publication& message) {
  other_nodes.forward(message);
  return deliver(message);
}

std::size_t hub::deliver(const publication& message) {
  const std::size_t receivers = channels.deliver(message);
  counted.deliveries += receivers;
  return receivers;
}

}  // namespace slotwise::messages
