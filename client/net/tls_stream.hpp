// One TLS connection as a transformation of bytes. It touches no socket, and so raises no SIGPIPE.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "net/tls_context.hpp"

namespace slotwise::net {

/// After any call, the bytes for the peer have been appended to the `output` given to the
/// constructor. Unlike asio::ssl::stream, it holds no buffer while it is idle.
class tls_stream {
public:
  /// The certificate must be valid for one of `names`, which are host names or IP addresses.
  tls_stream(tls_context& shared, ssl_pointer connection, std::string peer,
             std::vector<std::string> names, std::string& output);
  tls_stream(const tls_stream&) = delete;
  tls_stream& operator=(const tls_stream&) = delete;
  ~tls_stream() = default;

  /// Bytes from the peer. They must stay valid until shake_hands() gives false or read() gives 0.
  void feed(std::string_view bytes) noexcept { input_ = bytes; }

  /// True once the handshake is complete and the peer is verified.
  result<bool> shake_hands();
  /// How many bytes it put into `plain`; 0 if it needs more input.
  result<std::size_t> read(std::span<char> plain);
  result<void> write(std::string_view plain);
  void say_goodbye();

  static int on_new_session(SSL* connection, SSL_SESSION* session);

private:
  static BIO_METHOD* transport();
  error explain(std::string_view doing);
  result<void> check_name();

  tls_context& shared_;
  ssl_pointer connection_;
  std::string peer_;
  std::vector<std::string> names_;
  std::string& output_;
  std::string_view input_;
};

}  // namespace slotwise::net
