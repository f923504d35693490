// A blocking connection. OpenSSL works on memory here, since its own writes would raise SIGPIPE.
#include <slotwise/local/stream.hpp>

#include "tcp.hpp"

#include <slotwise/local/failure.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

namespace slotwise::local {
namespace {

using outcome = stream::outcome;
using std::chrono::milliseconds;

constexpr std::size_t chunk_bytes = 64 << 10;

bool becomes_ready(int socket, short event, milliseconds limit) {
  pollfd watched{.fd = socket, .events = event};
  return TEMP_FAILURE_RETRY(::poll(&watched, 1, static_cast<int>(limit.count()))) > 0;
}

// Zero, or an errno value.
int connect_within(int socket, const addrinfo& to, milliseconds limit) {
  if (::connect(socket, to.ai_addr, to.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  if (!becomes_ready(socket, POLLOUT, limit)) return ETIMEDOUT;
  int code = 0;
  socklen_t size = sizeof code;
  ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &code, &size);
  return code;
}

descriptor dial(const address& server, milliseconds limit) {
  const resolved found = resolve(server);
  int code = 0;
  for (const addrinfo* to = found.get(); to != nullptr; to = to->ai_next) {
    descriptor socket(::socket(to->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    code = socket ? connect_within(socket.get(), *to, limit) : errno;
    if (code != 0) continue;
    send_promptly(socket);
    return socket;
  }
  throw failure("cannot connect to " + server.to_string(), code);
}

outcome send_plain(int socket, std::string_view bytes, milliseconds limit) {
  while (!bytes.empty()) {
    if (const auto sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL); sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (errno != EAGAIN) {
      return outcome::closed;
    } else if (!becomes_ready(socket, POLLOUT, limit)) {
      return outcome::timed_out;
    }
  }
  return outcome::done;
}

outcome receive_plain(int socket, std::string& received, milliseconds limit) {
  if (!becomes_ready(socket, POLLIN, limit)) return outcome::timed_out;
  std::array<char, chunk_bytes> chunk;
  const auto size = ::recv(socket, chunk.data(), chunk.size(), 0);
  if (size <= 0) return outcome::closed;
  received.append(chunk.data(), size);
  return outcome::done;
}

failure tls_failure(const std::string& what) {
  const char* reason = ::ERR_reason_error_string(::ERR_peek_error());
  ::ERR_clear_error();
  return failure(what + ": " + (reason != nullptr ? reason : "the server did not answer"));
}

SSL* new_session(const stream_tls& tls) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> owner(::SSL_CTX_new(::TLS_client_method()),
                                                           ::SSL_CTX_free);
  SSL_CTX* context = owner.get();
  if (!tls.authority.empty()) {
    ::SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    if (::SSL_CTX_load_verify_file(context, tls.authority.c_str()) != 1) {
      throw tls_failure("cannot use " + tls.authority.string());
    }
  }
  if (!tls.certificate.empty() &&
      (::SSL_CTX_use_certificate_chain_file(context, tls.certificate.c_str()) != 1 ||
       ::SSL_CTX_use_PrivateKey_file(context, tls.key.c_str(), SSL_FILETYPE_PEM) != 1)) {
    throw tls_failure("cannot use " + tls.certificate.string());
  }
  SSL* session = ::SSL_new(context);
  ::SSL_set_bio(session, ::BIO_new(::BIO_s_mem()), ::BIO_new(::BIO_s_mem()));
  return session;
}

}  // namespace

void stream::closer::operator()(ssl_st* session) const noexcept { ::SSL_free(session); }

stream::stream(const address& server, milliseconds limit, const std::optional<stream_tls>& tls)
    : socket_(dial(server, limit)) {
  if (tls) shake_hands(*tls, limit);
}

void stream::shake_hands(const stream_tls& tls, milliseconds limit) {
  session_.reset(new_session(tls));
  ::ERR_clear_error();
  for (int status = 0; (status = ::SSL_connect(session_.get())) != 1;) {
    if (::SSL_get_error(session_.get(), status) != SSL_ERROR_WANT_READ ||
        flush_tls(limit) != outcome::done || feed_tls(limit) != outcome::done) {
      throw tls_failure("the TLS handshake failed");
    }
  }
  flush_tls(limit);
}

outcome stream::flush_tls(milliseconds limit) {
  BIO* pending = ::SSL_get_wbio(session_.get());
  std::string bytes(::BIO_ctrl_pending(pending), '\0');
  ::BIO_read(pending, bytes.data(), static_cast<int>(bytes.size()));
  return send_plain(socket(), bytes, limit);
}

outcome stream::feed_tls(milliseconds limit) {
  std::string bytes;
  const outcome result = receive_plain(socket(), bytes, limit);
  ::BIO_write(::SSL_get_rbio(session_.get()), bytes.data(), static_cast<int>(bytes.size()));
  return result;
}

outcome stream::send(std::string_view bytes, milliseconds limit) {
  if (!session_) return send_plain(socket(), bytes, limit);
  for (std::size_t taken = 0; !bytes.empty(); bytes.remove_prefix(taken)) {
    const std::size_t size = std::min(bytes.size(), chunk_bytes);
    if (::SSL_write_ex(session_.get(), bytes.data(), size, &taken) != 1) return outcome::closed;
    if (const outcome result = flush_tls(limit); result != outcome::done) return result;
  }
  return outcome::done;
}

outcome stream::receive(std::string& received, milliseconds limit) {
  if (!session_) return receive_plain(socket(), received, limit);
  std::array<char, chunk_bytes> chunk;
  std::size_t size = 0;
  ::ERR_clear_error();
  while (::SSL_read_ex(session_.get(), chunk.data(), chunk.size(), &size) != 1) {
    if (::SSL_get_error(session_.get(), 0) != SSL_ERROR_WANT_READ) return outcome::closed;
    if (const outcome result = feed_tls(limit); result != outcome::done) return result;
  }
  received.append(chunk.data(), size);
  return outcome::done;
}

}  // namespace slotwise::local
