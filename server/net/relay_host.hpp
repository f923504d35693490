// Lends the relay of published messages this server's TLS and password.
#pragma once

#include <string>

#include "server/net/peer_dialer.hpp"
#include "server/node/log.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::server {

/// The relay runs for as long as this exists, if the node is in a cluster.
class relay_host {
public:
  relay_host(node_state& node, tls_acceptor& tls) : node_(node), dialer_(tls, node.password) {
    if (!node.replication.directed()) return;
    node.messages.other_nodes.start(
        {.dial = [this](const node_info& peer, const auto& then) { dial(peer, then); },
         .warn = [](std::string_view text) { log::refusal("messages", text); }});
  }
  ~relay_host() { node_.messages.other_nodes.stop(); }

private:
  void dial(const node_info& peer, const messages::relay_options::dialled& then) {
    const std::string version = std::to_string(messages::link_version);
    dialer_.dial(peer, {"REPL", "MESSAGES", version, node_.cluster.self().id.text}, then);
  }

  node_state& node_;
  peer_dialer dialer_;  // Its own, so that dead nodes take no attempts from replication.
};

}  // namespace slotwise::server
