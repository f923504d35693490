// The one connection on which a node's topics are heard.
#include <algorithm>

#include "core/node.hpp"

namespace slotwise::core {

// It counts among the max_dedicated_connections, and takes the place of an idle one if it must.
connection* node::subscriber_connection() {
  if (!subscriber_) {
    if (exclusive_.size() >= context_.settings.max_dedicated_connections) {
      const auto spare = std::ranges::find_if(exclusive_, &connection::vacant);
      if (spare == exclusive_.end()) return nullptr;
      exclusive_.erase(spare);
    }
    subscriber_ = std::make_unique<connection>(context_, host_, *this, connection::use::subscriber);
  }
  return subscriber_.get();
}

time_point node::tick_subscriber() {
  subscriber_->check_for_input();
  const time_point next = subscriber_->tick();
  if (subscriber_->ready() || subscriber_->dialling() || !subscriber_->idle()) return next;
  // Kept while it backs off, or a server that turns us away would be dialled without a pause.
  if (context_.now() < subscriber_->redial_at()) return subscriber_->redial_at();
  subscriber_.reset();
  return never;
}

void node::unsubscribe(const topic& unwanted) {
  if (subscriber_) subscriber_->unsubscribe(unwanted);
}

}  // namespace slotwise::core
