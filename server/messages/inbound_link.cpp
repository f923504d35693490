// Whole messages are delivered from where they were read. Only an unfinished one is copied.
#include "server/messages/inbound_link.hpp"

#include <utility>

namespace slotwise::messages {

inbound_link::inbound_link(std::unique_ptr<replication::channel> made,
                           replication::event_loop& events, counters& counted)
    : socket_(std::move(made), events, counted.inbound_links),
      events_(events),
      counted_(counted),
      heard_at_(events.now()) {}

inbound_link::state inbound_link::step(std::span<char> scratch,
                                       std::chrono::milliseconds max_silence,
                                       const publication_sink& deliver) {
  if (!socket_.take_event()) {
    return events_.reached(heard_at_ + max_silence) ? state::ended : state::open;
  }
  const replication::channel::transfer got = socket_->receive(scratch);
  if (got.bytes == 0 && got.ended) return state::ended;
  if (got.ended || socket_->has_input()) socket_.look_again();
  heard_at_ = events_.now();
  counted_.received_bytes += got.bytes;

  std::string_view unread(scratch.data(), got.bytes);
  if (!partial_.empty()) unread = partial_.append(unread);
  parsed_publication next;
  while ((next = take_publication(unread)).found) deliver(*next.found);
  if (next.malformed) return state::malformed;
  // A large message stays where it is while it grows.
  if (unread.data() != partial_.data()) std::string(unread).swap(partial_);
  return state::open;
}

}  // namespace slotwise::messages
