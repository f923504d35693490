// The receiving end of another node's messages.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "server/messages/link_socket.hpp"
#include "server/messages/publication.hpp"

namespace slotwise::messages {

using publication_sink = std::function<void(const publication&)>;

/// Belongs to the relay's thread. Never writes, and holds no buffer between messages.
class inbound_link {
public:
  enum class state : std::uint8_t { open, ended, malformed };

  inbound_link(std::unique_ptr<replication::channel> made, replication::event_loop& events,
               counters& counted);

  /// Reads once, by way of `scratch`. The link has ended also after `max_silence`.
  state step(std::span<char> scratch, std::chrono::milliseconds max_silence,
             const publication_sink& deliver);

private:
  link_socket socket_;
  replication::event_loop& events_;
  counters& counted_;
  replication::time_point heard_at_;
  std::string partial_;
};

}  // namespace slotwise::messages
