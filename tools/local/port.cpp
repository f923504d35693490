// Reserves loopback ports by binding them without listening.
#include <slotwise/local/port.hpp>

#include <slotwise/local/failure.hpp>

#include <arpa/inet.h>
#include <sys/socket.h>

namespace slotwise::local {
namespace {

// With SO_REUSEADDR on both, a socket that only binds does not keep another from listening. It
// does keep the kernel from choosing the port for a bind to port 0 or an outgoing connection.
descriptor bind_to(const std::string& host, std::uint16_t port) {
  descriptor bound(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  const sockaddr_in where{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {::inet_addr(host.c_str())}};
  if (!bound || ::setsockopt(bound.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(bound.get(), reinterpret_cast<const sockaddr*>(&where), sizeof where) != 0) {
    const int code = errno;
    throw failure("cannot use port " + std::to_string(port) + " of " + host, code);
  }
  return bound;
}

}  // namespace

reserved_port::reserved_port(std::uint16_t number) : holder_(bind_to("127.0.0.1", number)) {
  sockaddr_in where{};
  socklen_t size = sizeof where;
  ::getsockname(holder_.get(), reinterpret_cast<sockaddr*>(&where), &size);
  number_ = ntohs(where.sin_port);
}

descriptor reserved_port::listen(const std::string& host) const {
  descriptor listener = bind_to(host, number_);
  if (::listen(listener.get(), SOMAXCONN) != 0) throw failure("cannot listen", errno);
  return listener;
}

bool send_all(int socket, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const auto sent = TEMP_FAILURE_RETRY(::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

void close_with_reset(descriptor socket) noexcept {
  const linger abort{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
}

}  // namespace slotwise::local
