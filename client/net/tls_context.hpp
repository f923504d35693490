// What a loop's TLS connections share: trust, our own certificate, and sessions to resume.
#pragma once

#include <openssl/ssl.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <slotwise/options.hpp>

namespace slotwise::net {

template <auto Free>
struct openssl_deleter {
  void operator()(auto* object) const noexcept { Free(object); }
};
using ssl_pointer = std::unique_ptr<SSL, openssl_deleter<SSL_free>>;
using session_pointer = std::unique_ptr<SSL_SESSION, openssl_deleter<SSL_SESSION_free>>;

/// The reason for OpenSSL's latest failure on this thread, which it then forgets.
std::string take_openssl_error();

class tls_context {
public:
  /// Reads the files. If that fails, make_connection() says so.
  explicit tls_context(tls_options settings);

  /// Reads the files again if any has changed. On failure, as while a certificate has been replaced
  /// and its key not yet, what was read before stays in use.
  result<void> reload_if_changed();

  /// A connection that offers to resume the last session with `peer`.
  result<ssl_pointer> make_connection(const std::string& peer);
  void remember(const std::string& peer, const SSL_SESSION& session, const SSL_CTX* made_by);

  const tls_options& settings() const noexcept { return settings_; }

private:
  using context_pointer = std::unique_ptr<SSL_CTX, openssl_deleter<SSL_CTX_free>>;
  using file_stamps = std::array<std::array<std::int64_t, 4>, 3>;

  file_stamps stamp_files() const;
  result<context_pointer> load() const;

  tls_options settings_;
  file_stamps stamps_;
  std::optional<std::chrono::steady_clock::time_point> retry_at_;  // After a failure to load.
  result<context_pointer> context_;
  std::map<std::string, session_pointer> sessions_;
};

}  // namespace slotwise::net
