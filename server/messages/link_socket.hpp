// A connection to another node, for as long as the relay's loop watches and counts it.
#pragma once

#include <memory>
#include <utility>

#include "server/messages/counters.hpp"
#include "server/replication/event_loop.hpp"
#include "server/replication/host.hpp"

namespace slotwise::messages {

class link_socket {
public:
  link_socket(std::unique_ptr<replication::channel> made, replication::event_loop& events,
              counters::number& open_links)
      : channel_(std::move(made)),
        events_(events),
        open_links_(open_links),
        watched_{channel_->descriptor(), POLLIN, POLLIN} {
    events_.add(watched_);
    ++open_links_;
  }
  link_socket(const link_socket&) = delete;
  link_socket& operator=(const link_socket&) = delete;
  ~link_socket() {
    events_.remove(watched_);
    --open_links_;
  }

  replication::channel* operator->() const noexcept { return channel_.get(); }

  /// Whether anything has happened to it since the last call.
  bool take_event() noexcept { return std::exchange(watched_.revents, 0) != 0; }

  /// Has the next turn come at once, and find an event.
  void look_again() noexcept {
    watched_.revents = POLLIN;
    events_.wake_by(events_.now());
  }

  void await_room(bool wanted) noexcept { watched_.events = wanted ? POLLIN | POLLOUT : POLLIN; }

private:
  std::unique_ptr<replication::channel> channel_;
  replication::event_loop& events_;
  counters::number& open_links_;
  pollfd watched_;
};

}  // namespace slotwise::messages
