// TCP ports on the loopback interface.
#pragma once

#include <slotwise/address.hpp>
#include <slotwise/local/descriptor.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise::local {

/// A port of 127.0.0.1 that the kernel gives to nobody else for as long as this object lives, so
/// that processes running side by side never pick the same one. A server that is told its number
/// can listen on it, stop and listen again; meanwhile, connections to it are refused.
class reserved_port {
public:
  /// Reserves `number`, or any free port for 0. Throws if something listens there.
  explicit reserved_port(std::uint16_t number = 0);

  std::uint16_t number() const noexcept { return number_; }
  slotwise::address address() const { return {"127.0.0.1", number_}; }

  /// A new non-blocking socket that listens on the port, at any address of 127.0.0.0/8.
  descriptor listen(const std::string& host = "127.0.0.1") const;

private:
  descriptor holder_;
  std::uint16_t number_ = 0;
};

/// Writes all of `bytes` to a blocking socket. False, and no SIGPIPE, if the peer has gone.
bool send_all(int socket, std::string_view bytes) noexcept;

/// Closes `socket` so that its peer sees a reset instead of an orderly end.
void close_with_reset(descriptor socket) noexcept;

}  // namespace slotwise::local
