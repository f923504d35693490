// Carries published messages between nodes, on links that exist only while they are used.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <slotwise/topology.hpp>

#include "server/messages/counters.hpp"
#include "server/messages/limits.hpp"
#include "server/messages/publication.hpp"

namespace slotwise::server {
class membership;
}

namespace slotwise::replication {
class channel;
}

namespace slotwise::messages {

/// What the relay needs of the server around it. All are called on the relay's thread.
struct relay_options {
  using dialled = std::function<void(std::unique_ptr<replication::channel>, std::string problem)>;

  /// Never blocks. Calls `then` once, from any thread, while the relay exists.
  std::function<void(const node_info& peer, const dialled& then)> dial;
  std::function<void(std::string_view)> warn;
  std::chrono::milliseconds idle_time = limits::link_idle_time;
};

/// Safe to use from any thread. A link carries messages one way, from the node that dialled, and
/// no node passes on what it was sent. So each arrives at most once, and in its publisher's order.
class relay {
public:
  /// `deliver` is called on the relay's thread, with what other nodes have sent.
  relay(const server::membership& cluster, counters& counted,
        std::function<void(const publication&)> deliver);
  ~relay();

  /// Starts its thread. Until then, and so on a lone node, it forwards nothing.
  void start(relay_options options);

  /// Gives waiting messages a moment to leave, and ends all links. Blocks. Harmless if repeated.
  void stop();

  /// To every other node of the cluster, or of this shard if the message is sharded. Never blocks.
  void forward(const publication& message);

  /// Takes a connection that `sender` has dialled, in place of any earlier one.
  void adopt(node_id sender, std::unique_ptr<replication::channel> made);

private:
  class loop;

  std::unique_ptr<loop> loop_;
};

}  // namespace slotwise::messages
