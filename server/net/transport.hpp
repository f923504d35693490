// A client's socket, with or without TLS. Never blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "server/disk/unique_fd.hpp"
#include "server/net/tls_acceptor.hpp"

namespace slotwise::server {

enum class link_status : std::uint8_t {
  fine,   ///< Even if no byte could be moved.
  ended,  ///< The peer will send no more.
  broken,
  refused,  ///< By TLS: see `transport::tls_failure`.
};

struct transfer {
  std::size_t bytes = 0;
  link_status status = link_status::fine;
};

/// With TLS it relies on SIGPIPE being ignored.
class transport {
public:
  transport() = default;
  transport(disk::unique_fd socket, tls_session session) noexcept
      : socket_(std::move(socket)), session_(std::move(session)), established_(!session_) {}

  int descriptor() const noexcept { return socket_.get(); }
  bool secure() const noexcept { return session_ != nullptr; }

  /// Nothing can be sent before. `receive` carries the handshake out.
  bool established() const noexcept { return established_; }

  transfer receive(std::span<char> room);

  /// What was not taken must be offered again.
  transfer send(std::string_view bytes);

  /// `receive` has more to give, although the socket may not be readable.
  bool has_input() const noexcept { return has_input_; }

  /// `receive` can go on only once the socket is writable.
  bool receive_needs_room() const noexcept { return needs_room_; }

  /// Says that nothing more will be sent. After it, `receive` gives raw bytes to be discarded.
  void finish();

  /// Call it right after `refused`.
  std::string tls_failure() const;

private:
  transfer receive_decrypted(std::span<char> room);
  transfer send_encrypted(std::string_view bytes);

  disk::unique_fd socket_;
  tls_session session_;
  bool established_ = true;
  bool has_input_ = false;
  bool needs_room_ = false;
  bool tls_failed_ = false;
};

}  // namespace slotwise::server
