// What a worker does from inside a script that has run too long.
//
// The script's transaction is open, and any part of a turn may be on the stack below. So this
// touches neither the partition nor a client that has work under way. Those wait; all others are
// heard, and may connect, log in, and end the script.
#include <algorithm>
#include <iterator>

#include "server/net/worker.hpp"

namespace slotwise::server {

void worker::busy_turn() {
  const auto may_interrupt = [this](const auto* other) { return other->may_interrupt(*this); };
  runner_.refuse_commands(true);

  events_.dispatch_now(may_interrupt);
  std::vector<message*> mail;
  for (message*& place : delivering_) {
    if (place != nullptr && may_interrupt(place)) mail.push_back(std::exchange(place, nullptr));
  }
  std::ranges::copy(mailbox_.take_if(may_interrupt), std::back_inserter(mail));
  std::vector<message*>& own_mail = outboxes_[index_];
  std::ranges::copy_if(own_mail, std::back_inserter(mail), may_interrupt);
  std::erase_if(own_mail, may_interrupt);
  for (message* letter : mail) letter->arrive(*this);
  send_mail();

  for (connection* client : std::exchange(unsettled_, {})) {
    if (!may_interrupt(client)) {
      unsettled_.push_back(client);
    } else if (!client->settle()) {
      events_.forget(client);
      clients_.erase(std::uint64_t{client->id});
    }
  }
  runner_.refuse_commands(false);
}

}  // namespace slotwise::server
