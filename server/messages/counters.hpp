// What is counted of messages, for INFO and the metrics.
#pragma once

#include <atomic>
#include <cstdint>

namespace slotwise::messages {

/// For any thread. Totals are since the process started.
struct counters {
  using number = std::atomic<std::uint64_t>;

  number subscribers{0};  ///< Clients with a subscription of any kind.
  number deliveries{0};   ///< Messages that were queued for a subscriber.
  number invalidations{0};
  number slow_recipients{0};  ///< Clients that were closed for their unread pushes.

  // Of the links between nodes.
  number outbound_links{0};
  number inbound_links{0};
  number sent_bytes{0};
  number received_bytes{0};
  number dropped_bytes{0};  ///< That another node should have been sent, and never will be.
};

}  // namespace slotwise::messages
