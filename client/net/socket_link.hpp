// The core's link, on a TCP socket, with or without TLS.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <asio/ip/tcp.hpp>

#include "net/loop_scope.hpp"
#include "net/network.hpp"
#include "net/tls_stream.hpp"

namespace slotwise::net {

/// Asio only says when the socket is ready; the reads and writes are ours, so that they can use the
/// loop's shared buffers. Handlers keep the object alive after the core has closed it.
class socket_link : public std::enable_shared_from_this<socket_link> {
public:
  static std::unique_ptr<core::link> dial(network& shared, const core::dial_request& target,
                                          core::link_listener& listener);

  socket_link(network& shared, core::dial_request target, core::link_listener& listener);

  void resume_waiting();

private:
  class handle;
  enum class stage : std::uint8_t { credentials, resolving, connecting, securing, open };

  /// Wraps a member function as a handler that does nothing once the link is closed.
  template <class Step>
  auto while_open(Step step);

  // Dialling: socket_link_dial.cpp.
  void begin();
  void on_credentials(const result<credentials>& answer);
  void find_addresses();
  void on_addresses(const result<network::address_list>& answer);
  void connect_next();
  void on_connected(asio::error_code problem);
  void start_tls();
  bool shake_hands();
  void become_ready();

  // Moving bytes: socket_link.cpp.
  void await_input();
  asio::error_code forget_wait_for_room();
  void on_readable(asio::error_code problem);
  void decrypt(std::string_view bytes);
  void send(std::string_view bytes);
  void send_encrypted();
  void transmit(std::string_view bytes);
  std::size_t write_some(std::string_view bytes);
  void await_room();
  void on_writable(asio::error_code problem);
  bool has_input();
  void fail(errc code, std::string_view cause);
  void close();

  network& shared_;
  core::link_listener* listener_;  // Null once closed; `shared_` may then be gone.
  fork_mark process_;
  asio::ip::tcp::socket socket_;
  std::unique_ptr<tls_stream> tls_;
  std::string unsent_;
  std::size_t unsent_from_ = 0;
  bool waited_for_room_ = true;  // As connecting does.
  stage stage_ = stage::credentials;

  core::dial_request target_;
  address dialled_;  // After options::remap.
  std::optional<credentials> login_;
  std::shared_ptr<void> subscription_;
  std::vector<asio::ip::address> addresses_;
  std::size_t addresses_tried_ = 0;
};

template <class Step>
auto socket_link::while_open(Step step) {
  return [self = shared_from_this(), step](const auto&... arguments) {
    if (self->listener_ == nullptr || self->process_.inherited()) return;
    const loop_scope scope(&self->shared_);
    (self.get()->*step)(arguments...);
  };
}

}  // namespace slotwise::net
