// The server's certificate and the authority that it trusts, as they were last read.
#pragma once

#include <openssl/types.h>

#include <memory>
#include <mutex>
#include <string>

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

private:
  const settings& config_;
  std::mutex mutex_;
  std::shared_ptr<SSL_CTX> context_;
};

/// Why this thread's last call of OpenSSL failed.
std::string take_tls_failure();

}  // namespace slotwise::server
