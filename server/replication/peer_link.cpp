// Buffers a link's frames in both directions, and notices its end.
#include "server/replication/peer_link.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::replication {

peer_link::peer_link(std::unique_ptr<channel> socket, event_loop& events, sync_counts& counts)
    : socket_(std::move(socket)),
      events_(events),
      counts_(counts),
      watched_{socket_->descriptor(), POLLIN, POLLIN},
      heard_at_(events.now()) {
  events_.add(watched_);
}

peer_link::~peer_link() { events_.remove(watched_); }

std::optional<frame> peer_link::next() {
  // Before reading: what a process finds in its socket when it is thawed is not news.
  if (events_.reached(heard_at_ + link_timeout)) {
    fail("nothing was heard for " + std::to_string(link_timeout.count()) + " s");
  }
  while (problem_.empty()) {
    parsed_frame first = parse_frame(std::string_view(input_).substr(parsed_, filled_ - parsed_));
    parsed_ += first.bytes;
    if (!first.problem.empty()) {
      refuse(std::move(first.problem));
    } else if (first.bytes == 0) {
      if (!receive()) break;
    } else if (first.found.kind != frame_kind::refusal) {
      return first.found;
    } else if (const auto refused = read<refusal>(first.found)) {
      refused_for_good_ = !refused->for_now;
      fail("the other node says: " + proto::printable(refused->reason));
    }
  }
  return std::nullopt;
}

// One read for each turn, so that no link keeps the others waiting.
bool peer_link::receive() {
  constexpr std::size_t read_bytes = std::size_t{256} << 10U;
  if (std::exchange(watched_.revents, 0) == 0) return false;
  if (parsed_ > 0) {
    std::copy(input_.data() + parsed_, input_.data() + filled_, input_.data());
    filled_ -= std::exchange(parsed_, 0);
  }
  input_.resize(std::max(input_.size(), filled_ + read_bytes));
  const channel::transfer got = socket_->receive(std::span(input_).subspan(filled_));
  filled_ += got.bytes;
  counts_.received_bytes += got.bytes;
  if (got.bytes > 0) heard_at_ = events_.now();
  if (got.bytes == 0 && got.ended) fail("the connection was closed");
  if (got.ended || socket_->has_input()) {
    watched_.revents = POLLIN;
    events_.wake_by(events_.now());
  }
  return got.bytes > 0;
}

void peer_link::reject(const frame& got) {
  refuse("a frame of kind " + std::to_string(static_cast<int>(got.kind)) +
         " is malformed or out of place");
}

void peer_link::send(frame_kind kind, std::string_view payload) {
  if (unsent_bytes() > 2 * max_frame_bytes) fail("the other node reads nothing");
  if (!problem_.empty()) return;
  if (sent_ >= unsent_bytes()) output_.erase(0, std::exchange(sent_, 0));
  append_frame(output_, kind, payload);
}

void peer_link::flush() {
  if (!problem_.empty() || unsent_bytes() == 0) return;
  const channel::transfer put = socket_->send(std::string_view(output_).substr(sent_));
  sent_ += put.bytes;
  counts_.sent_bytes += put.bytes;
  watched_.events = unsent_bytes() > 0 ? POLLIN | POLLOUT : POLLIN;
  // Its last words, or else its end, are still to be read.
  if (put.ended) sent_ = output_.size();
}

void peer_link::refuse(std::string reason, bool for_now) {
  send(refusal{reason, for_now});
  flush();
  fail(std::move(reason));
}

void peer_link::fail(std::string why) {
  if (problem_.empty()) problem_ = std::move(why);
}

}  // namespace slotwise::replication
