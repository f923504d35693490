// Connections to other nodes, made on their client ports as a client would.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "server/net/tls_acceptor.hpp"
#include "server/net/transport.hpp"
#include "server/node/password.hpp"
#include "server/replication/host.hpp"

namespace slotwise::server {

/// For a connection whose greeting is over.
std::unique_ptr<replication::channel> make_channel(transport link);

/// Safe to use from any thread. Each attempt has a thread, since a name look-up blocks.
class peer_dialer {
public:
  peer_dialer(tls_acceptor& tls, const shared_password& password);

  /// Cuts attempts short, and waits for them.
  ~peer_dialer();

  /// `request` is the command that turns the connection into a link.
  void dial(const node_info& peer, const std::vector<std::string>& request,
            const replication::host::dialled& then);

private:
  struct attempt {
    std::atomic<bool> over{false};
    std::jthread thread;
  };

  tls_acceptor& tls_;
  const shared_password& password_;
  disk::unique_fd closing_;
  std::mutex mutex_;
  std::list<attempt> attempts_;
};

}  // namespace slotwise::server
