// A connection's part in pub/sub and tracking: where pushes go among its replies.
#include <algorithm>
#include <cstdint>
#include <utility>

#include "server/commands/tracking.hpp"
#include "server/messages/limits.hpp"
#include "server/messages/recipient.hpp"
#include "server/net/connection.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

messages::recipient& connection::open_recipient() {
  if (!recipient) {
    recipient = std::make_shared<messages::recipient>(home_.node().messages, home_.waker_for(id));
  }
  return *recipient;
}

bool connection::subscribed() const noexcept { return recipient && recipient->subscribed(); }

std::size_t connection::recipient_bytes() const noexcept { return recipient->held_bytes(); }

void connection::leave_lost_slots() {
  if (recipient) recipient->leave_lost_slots(home_.node().cluster);
}

void connection::describe_for_recipient(request& asked) {
  if (!refusal_.empty()) return;
  asked.pushes = recipient->pushes().get();
  if (version == commands::protocol::resp2 && !in_exec && subscribed() &&
      !asked.what->runs(commands::runs::while_subscribed)) {
    refusal_ = "ERR Can't execute '" + std::string(asked.what->info.name) +
               "': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in "
               "this context";
    return;
  }
  if (!recipient->as_tracker() || in_exec) return;
  asked.tracker = recipient->as_tracker();
  asked.tracks_reads = recipient->tracks_next_read();

  if (asked.is("client|caching") && commands::may_say_caching(*recipient, asked.words[2])) {
    if (queue) {
      // It will run after the transaction's reads. To track too many is safe, too few is not.
      if (!asked.tracks_reads) recipient->caching_said = true;
    } else if (round_) {
      // A cache sends one before each read, and those reads should still run side by side.
      recipient->caching_said = true;
      asked.what = &commands::caching_in_round();
    }
  } else if (queue ? asked.is("exec") || asked.is("discard")
                   : !asked.is("multi") && !asked.what->info.name.starts_with("client|")) {
    recipient->caching_said = false;
  }
}

// Between commands, all that has been pushed comes before the next reply. Otherwise only a little
// is taken, so that a flood of messages leaves room for commands to start.
bool connection::deliver_pushes(bool all) {
  messages::inbox& pushes = *recipient->pushes();
  if (!round_) pushes.replies_arrived();
  if (in_exec || phase_ != phase::open || (all && pushes.bytes() == 0)) return false;
  const std::size_t most = bounds().backlog_bytes / 2;
  const std::size_t room = all ? SIZE_MAX : most - std::min(most, output_.unsent_bytes());
  return recipient->deliver(output_.text(), version == commands::protocol::resp3, room);
}

void connection::send_pushes() {
  if (recipient->pushes()->overflowed()) {
    log::refusal("pushes", "closing client " + peer.to_string() + ": it has not read over " +
                               std::to_string(messages::limits::inbox_bytes) + " bytes of pushes");
    ++home_.node().messages.counted.slow_recipients;
    return disconnect();
  }
  send();  // To make room.
  const bool more = deliver_pushes(false);
  if (more && !socket_full_) schedule();
}

// Call it before the reply of a node command is appended. True if that must be sent regardless.
bool connection::place_reply(const request& asked) {
  using enum messages::reply_order;
  const messages::reply_order order = std::exchange(recipient->order, plain);
  const bool resp3 = asked.version == commands::protocol::resp3;
  if (order == last_push || order == after_pushes) {
    // Inside EXEC's reply there is no place for them, and behind it RESP2 may expect none.
    std::string nowhere;
    if (!in_exec) recipient->deliver(output_.text(), resp3, SIZE_MAX);
    if (in_exec && !resp3 && !subscribed()) recipient->deliver(nowhere, resp3, SIZE_MAX);
  }
  return !in_exec && (order == first_push || order == last_push);
}

}  // namespace slotwise::server
