// One TCP connection between a client and a model server.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sim/model/cluster.hpp"

namespace slotwise::sim {

/// Bytes arrive late and in pieces, but in order. Those sent before the client hung up may still
/// arrive, and run.
class wire : public std::enable_shared_from_this<wire> {
public:
  /// The listener hears nothing before `busy_until`, which must outlive the link.
  static std::unique_ptr<core::link> dial(cluster& servers, const core::dial_request& request,
                                          core::link_listener& listener,
                                          const time_point& busy_until);

  wire(cluster& servers, server* peer, core::link_listener& listener, const time_point& busy_until);

  session& state() noexcept { return session_; }
  /// Sends the client bytes that answer no command.
  void push(std::string_view bytes) { transmit(down_, bytes, peer_->ails().lag, &wire::deliver); }

  /// Ends it at the server. What is on its way there is lost; replies may be too.
  void reset();
  /// From now on it drops everything without a word, as a firewall that has forgotten it does.
  void go_silent() noexcept { silent_ = true; }
  /// The server's ailments have changed.
  void reconsider();

private:
  class client_end;

  struct direction {
    std::string arrived;  // And not yet read.
    time_point last_arrival;
  };

  void later(duration delay, void (wire::*step)());
  void accept();
  void transmit(direction& way, std::string_view bytes, duration extra, void (wire::*reader)());
  time_point next_arrival(direction& way, duration extra);
  void serve();
  void fail(errc code, std::string_view cause);
  bool reaches_client() const noexcept;
  void deliver();

  cluster& cluster_;
  world& world_;
  server* peer_;
  core::link_listener* listener_;  // Null once the client has hung up.
  const time_point& busy_until_;
  session session_;
  direction up_;
  direction down_;
  std::size_t unread_bytes_ = 0;  // Sent by the client.
  std::optional<error> failure_;  // The client is yet to hear of it.
  bool accepted_ = false;
  bool ended_ = false;
  bool silent_ = false;
  bool tell_ready_ = false;
  bool tell_progress_ = false;
};

}  // namespace slotwise::sim
