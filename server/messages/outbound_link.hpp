// The messages that wait for one other node, and the connection that is made when there are some.
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "server/messages/link_socket.hpp"

namespace slotwise::messages {

/// Whole messages. All links share one copy, so together they hold little more than one may.
using message_batch = std::shared_ptr<const std::string>;

/// Belongs to the relay's thread. Nothing is sent twice, so what a broken link carried may be lost.
/// A call that gives a text has dropped messages for that reason.
class outbound_link {
public:
  outbound_link(replication::event_loop& events, counters& counted) noexcept
      : events_(events), counted_(counted) {}
  ~outbound_link() { drop_all(); }

  std::string add(message_batch batch);

  /// Sends what the socket takes, and closes it after `max_idle` without sending.
  std::string step(std::chrono::milliseconds max_idle);

  /// If true, the caller dials, and then calls `dialled`.
  bool begin_dial() noexcept;
  std::string dialled(std::unique_ptr<replication::channel> made, std::string problem);

  /// It has messages, and no reason yet to think that they will not get through.
  bool busy() const noexcept { return !queue_.empty() && failed_dials_ == 0; }

private:
  bool send();
  void hang_up();
  void drop_first();
  void drop_all();

  replication::event_loop& events_;
  counters& counted_;
  std::optional<link_socket> socket_;
  bool full_ = false;
  replication::time_point active_at_;

  std::deque<message_batch> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t first_sent_bytes_ = 0;

  bool dialling_ = false;
  unsigned failed_dials_ = 0;  // In a row.
  replication::time_point next_dial_;
};

}  // namespace slotwise::messages
