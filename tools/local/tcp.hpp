// What a stream and a relay both do to reach a server.
#pragma once

#include <slotwise/address.hpp>
#include <slotwise/local/descriptor.hpp>
#include <slotwise/local/failure.hpp>

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>
#include <string>

namespace slotwise::local {

using resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

inline resolved resolve(const address& target) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(target.port);
  if (const int code = ::getaddrinfo(target.host.c_str(), port.c_str(), &hints, &found)) {
    throw failure("cannot resolve " + target.host + ": " + ::gai_strerror(code));
  }
  return {found, ::freeaddrinfo};
}

inline void send_promptly(const descriptor& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace slotwise::local
