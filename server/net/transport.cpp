// Reading and writing a client's socket.
#include "server/net/transport.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>

namespace slotwise::server {
namespace {

transfer after_system_call(ssize_t result) noexcept {
  if (result >= 0) return {.bytes = static_cast<std::size_t>(result)};
  return {.status = errno == EAGAIN || errno == EINTR ? link_status::fine : link_status::broken};
}

}  // namespace

transfer transport::receive(std::span<char> room) {
  if (session_) return receive_decrypted(room);
  const ssize_t got = ::recv(socket_.get(), room.data(), room.size(), 0);
  return got == 0 ? transfer{.status = link_status::ended} : after_system_call(got);
}

transfer transport::send(std::string_view bytes) {
  if (session_) return send_encrypted(bytes);
  return after_system_call(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

transfer transport::receive_decrypted(std::span<char> room) {
  SSL* const session = session_.get();
  transfer done;
  int problem = SSL_ERROR_NONE;
  do {
    std::size_t got = 0;
    const int result = SSL_read_ex(session, &room[done.bytes], room.size() - done.bytes, &got);
    if (result != 1) problem = SSL_get_error(session, result);
    done.bytes += got;
    has_input_ = result == 1 && SSL_has_pending(session) == 1;
  } while (has_input_ && done.bytes < room.size());

  established_ = established_ || SSL_is_init_finished(session) == 1;
  needs_room_ = problem == SSL_ERROR_WANT_WRITE;
  tls_failed_ = problem == SSL_ERROR_SSL || problem == SSL_ERROR_SYSCALL;
  if (problem == SSL_ERROR_SSL) {
    done.status = link_status::refused;
  } else if (problem == SSL_ERROR_SYSCALL || problem == SSL_ERROR_ZERO_RETURN) {
    ERR_clear_error();  // What stays in this thread's queue would be blamed on another client.
    done.status = tls_failed_ || !established_ ? link_status::broken : link_status::ended;
  }
  return done;
}

transfer transport::send_encrypted(std::string_view bytes) {
  transfer done;
  while (done.bytes < bytes.size()) {
    std::size_t put = 0;
    if (SSL_write_ex(session_.get(), &bytes[done.bytes], bytes.size() - done.bytes, &put) != 1) {
      // SSL_get_error would report the peer's orderly end, whatever became of this write.
      tls_failed_ = !SSL_want_write(session_.get());
      if (tls_failed_) done.status = link_status::broken;
      ERR_clear_error();
      break;
    }
    done.bytes += put;
  }
  return done;
}

void transport::finish() {
  if (session_ && established_ && !tls_failed_) {
    SSL_shutdown(session_.get());
    ERR_clear_error();
  }
  session_.reset();
  has_input_ = false;
  needs_room_ = false;
  ::shutdown(socket_.get(), SHUT_WR);
}

std::string transport::tls_failure() const {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  std::string cause = take_tls_failure();
  if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
    cause += std::string(" (") + X509_verify_cert_error_string(verdict) + ")";
  } else if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_HTTP_REQUEST) {
    cause += " (the client does not seem to use TLS)";
  }
  return cause;
}

}  // namespace slotwise::server
