// The steps of a dial: credentials, the name, TCP, TLS. The core times the whole of it.
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

#include <slotwise/proto/text.hpp>

#include "net/socket_link.hpp"

namespace slotwise::net {
namespace {

constexpr std::size_t max_addresses = 64;

// Keep-alive is for the connections of blocking commands, which cannot be pinged.
void tune(int socket, core::duration ping_interval) {
  const auto set = [socket](int level, int name, int value) {
    ::setsockopt(socket, level, name, &value, sizeof value);
  };
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(ping_interval).count();
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(std::min<std::int64_t>(2 * seconds, 7200)));
  set(IPPROTO_TCP, TCP_KEEPINTVL, 2);
  set(IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace

void socket_link::begin() {
  try {
    dialled_ = shared_.settings.remap ? shared_.settings.remap(target_.endpoint) : target_.endpoint;
  } catch (...) {
    return fail(errc::unavailable, "the remap hook threw");
  }
  if (shared_.settings.credentials_provider) {
    subscription_ = shared_.ask_credentials(while_open(&socket_link::on_credentials));
  } else {
    login_ = shared_.settings.auth;
    find_addresses();
  }
}

void socket_link::on_credentials(const result<credentials>& answer) {
  if (!answer) return fail(errc::auth_failed, "no credentials: " + answer.error().message());
  login_ = *answer;
  shared_.on_credentials(*answer);
  listener_->on_link_progress();
  find_addresses();
}

void socket_link::find_addresses() {
  stage_ = stage::resolving;
  asio::error_code not_literal;
  asio::ip::make_address(dialled_.host, not_literal);
  if (!not_literal) return on_addresses(network::address_list{dialled_.host});
  subscription_ = shared_.resolve(dialled_.host, while_open(&socket_link::on_addresses));
}

void socket_link::on_addresses(const result<network::address_list>& answer) {
  subscription_.reset();
  const std::string failure = "cannot resolve " + proto::printable(dialled_.host) + ": ";
  if (!answer) return fail(errc::unavailable, failure + answer.error().message());
  for (const std::string& text : *answer) {
    asio::error_code malformed;
    const auto parsed = asio::ip::make_address(text, malformed);
    if (!malformed && addresses_.size() < max_addresses) addresses_.push_back(parsed);
  }
  if (addresses_.empty()) return fail(errc::unavailable, failure + "it has no IP address");
  stage_ = stage::connecting;
  connect_next();
}

void socket_link::connect_next() {
  const std::size_t index = (target_.rotation + addresses_tried_++) % addresses_.size();
  const asio::ip::tcp::endpoint peer(addresses_[index], dialled_.port);
  asio::error_code problem;
  socket_.close(problem);
  // Asio's own open() would let the socket leak into programs that the application starts.
  const int made =
      ::socket(peer.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (made < 0) return on_connected({errno, asio::system_category()});
  if (socket_.assign(peer.protocol(), made, problem); problem) {
    ::close(made);
    return on_connected(problem);
  }
  tune(made, shared_.settings.ping_interval);
  socket_.async_connect(peer, while_open(&socket_link::on_connected));
}

void socket_link::on_connected(asio::error_code problem) {
  // TCP lets a socket connect to itself, if it happens to get the port of a server that is down.
  if (asio::error_code ignored;
      !problem && socket_.local_endpoint(ignored) == socket_.remote_endpoint(ignored)) {
    problem = asio::error::connection_refused;
  }
  if (problem && addresses_tried_ < addresses_.size()) return connect_next();
  if (problem) {
    const bool remapped = dialled_ != target_.endpoint;
    return fail(errc::unavailable, "cannot connect" +
                                       (remapped ? " to " + dialled_.to_string() : "") + ": " +
                                       problem.message());
  }
  await_input();
  if (listener_ == nullptr) return;
  if (shared_.settings.tls.enabled) return start_tls();
  become_ready();
}

void socket_link::start_tls() {
  stage_ = stage::securing;
  tls_context& context = *shared_.tls();
  const std::string peer = target_.endpoint.to_string();
  auto connection = context.make_connection(peer);
  if (!connection) return fail(errc::tls_failed, connection.error().cause());
  tls_ = std::make_unique<tls_stream>(context, std::move(*connection), peer,
                                      shared_.certificate_names(target_), shared_.encrypt_buffer());
  shake_hands();
}

// Returns whether the link is now open.
bool socket_link::shake_hands() {
  const auto done = tls_->shake_hands();
  send_encrypted();
  if (!done) {
    fail(errc::tls_failed, done.error().cause());
  } else if (*done) {
    become_ready();
  } else {
    listener_->on_link_progress();
  }
  return stage_ == stage::open;
}

void socket_link::become_ready() {
  stage_ = stage::open;
  listener_->on_link_ready(std::exchange(login_, std::nullopt));
}

}  // namespace slotwise::net
