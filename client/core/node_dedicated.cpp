// A node's dedicated connections, each for one blocking command or one lease at a time.
#include <algorithm>

#include "core/lease.hpp"
#include "core/node.hpp"

namespace slotwise::core {

connection* node::free_connection() {
  const auto free = std::ranges::find_if(exclusive_, &connection::vacant);
  if (free != exclusive_.end()) return free->get();
  if (exclusive_.size() + (subscriber_ ? 1 : 0) >= context_.settings.max_dedicated_connections)
    return nullptr;
  return exclusive_
      .emplace_back(
          std::make_unique<connection>(context_, host_, *this, connection::use::exclusive))
      .get();
}

// A lease that has no connection here yet gets one only if it `may_take` one.
connection* node::dedicated_to(detail::call& call, bool may_take) {
  lease* const holder = call.progress.lease;
  if (holder == nullptr) return free_connection();
  if (const lease::holding* held = holder->find(*this)) return held->on;
  connection* const free = may_take ? free_connection() : nullptr;
  if (free != nullptr) holder->take(*free);
  return free;
}

void node::await_connection(detail::call& call) {
  awaiting_connection_.push_back(call);
  host_.schedule_flush(*this);
}

// First come, first served, so that two batches never wait for each other's connections.
void node::lend_connections() {
  detail::call_list waited;
  waited.splice(awaiting_connection_);
  while (detail::call* call = waited.pop_front()) {
    connection* const lent = dedicated_to(*call, awaiting_connection_.empty());
    if (lent == nullptr) {
      awaiting_connection_.push_back(*call);
    } else {
      lent->enqueue(*call);
      host_.schedule_flush(*this);
    }
  }
}

}  // namespace slotwise::core
