// The server's certificate and the authority that it trusts, as they were last read.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <string>

#include <slotwise/topology.hpp>

#include "server/node/settings.hpp"

namespace slotwise::server {

struct free_tls_session {
  void operator()(SSL* session) const noexcept;
};
using tls_session = std::unique_ptr<SSL, free_tls_session>;

/// Safe to use from any thread.
class tls_acceptor {
public:
  /// Reads the files, if `config` names any. Throws `std::runtime_error` with the cause.
  explicit tls_acceptor(const settings& config);

  /// Reads them again for later connections, and logs the outcome. Bad files change nothing.
  void reload();

  /// Null if the server uses no TLS. Throws `std::bad_alloc`.
  tls_session begin_session(int socket);

  /// The same for a connection to another node, which is shown this node's certificate. Its own
  /// must come from --tls-peer-ca; or else from --tls-ca; or else from the system's authorities or
  /// any certificate in --tls-cert.
  tls_session begin_peer_session(int socket, const node_info& peer);

private:
  const settings& config_;
  std::mutex mutex_;
  std::shared_ptr<SSL_CTX> context_;
  std::shared_ptr<SSL_CTX> peer_context_;
};

/// After the handshake. Throws `std::runtime_error` unless it names the peer's host or host name.
void require_certificate_of(const node_info& peer, SSL* session);

/// Why this thread's last call of OpenSSL failed.
std::string take_tls_failure();

}  // namespace slotwise::server
