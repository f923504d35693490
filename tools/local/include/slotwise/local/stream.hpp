// A blocking TCP or TLS connection to a server on this machine.
#pragma once

#include <slotwise/address.hpp>
#include <slotwise/local/descriptor.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct ssl_st;

namespace slotwise::local {

/// PEM files.
struct stream_tls {
  std::filesystem::path authority;    ///< Empty: the server is not verified.
  std::filesystem::path certificate;  ///< Empty: the client presents none.
  std::filesystem::path key;
};

/// Never raises SIGPIPE. Not thread-safe.
class stream {
public:
  enum class outcome : std::uint8_t { done, closed, timed_out };

  /// Throws if the connection or the handshake fails, or takes over `limit`.
  stream(const address& server, std::chrono::milliseconds limit,
         const std::optional<stream_tls>& tls = {});

  /// `timed_out` if the server takes nothing for `limit`. Some of `bytes` may have gone even so.
  outcome send(std::string_view bytes, std::chrono::milliseconds limit);

  /// Appends at least one byte to `received`, if it gives `done`.
  outcome receive(std::string& received, std::chrono::milliseconds limit);

  int socket() const noexcept { return socket_.get(); }

private:
  struct closer {
    void operator()(ssl_st* session) const noexcept;
  };

  void shake_hands(const stream_tls& tls, std::chrono::milliseconds limit);
  outcome flush_tls(std::chrono::milliseconds limit);
  outcome feed_tls(std::chrono::milliseconds limit);

  descriptor socket_;
  std::unique_ptr<ssl_st, closer> session_;
};

}  // namespace slotwise::local
