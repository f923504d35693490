// Lends the replication service this server's workers, TLS and password.
#pragma once

#include "server/net/peer_dialer.hpp"
#include "server/net/worker_pool.hpp"
#include "server/replication/frames.hpp"

namespace slotwise::server {

/// The service stops with it, if not before.
class replication_host final : public replication::host {
public:
  replication_host(node_state& node, worker_pool& workers, tls_acceptor& tls)
      : node_(node), workers_(workers), dialer_(tls, node.password) {}
  ~replication_host() { node_.replication.stop(); }

  void post(std::size_t worker, std::function<void()> work) override {
    workers_.post(worker, std::move(work));
  }
  void heed_gate(std::size_t worker) override { workers_.heed_gate(worker); }
  void dial(const node_info& peer, const dialled& then) override {
    dialer_.dial(peer, {"REPL", "LINK", std::to_string(replication::protocol_version)}, then);
  }
  node_info self() const override {
    const auto view = node_.cluster.view();
    const node_info& myself = view->myself();
    return myself;
  }
  bool syncs_always() const noexcept override { return node_.live.fsync == fsync_policy::always; }

private:
  node_state& node_;
  worker_pool& workers_;
  peer_dialer dialer_;
};

}  // namespace slotwise::server
