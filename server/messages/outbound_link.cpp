// Batches leave in order. Whatever leaves the queue unsent is counted as dropped.
#include "server/messages/outbound_link.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

#include "server/messages/limits.hpp"

namespace slotwise::messages {

std::string outbound_link::add(message_batch batch) {
  std::string problem;
  if (queued_bytes_ - first_sent_bytes_ > limits::link_bytes) {
    problem = "over " + std::to_string(limits::link_bytes) + " bytes were waiting for it";
    hang_up();
    drop_all();
  }
  if (queue_.empty()) active_at_ = events_.now();
  queued_bytes_ += batch->size() + limits::item_bytes;
  queue_.push_back(std::move(batch));
  return problem;
}

std::string outbound_link::step(std::chrono::milliseconds max_idle) {
  if (!socket_) return {};
  bool open = true;
  if (socket_->take_event()) {
    // The other node says nothing, so this finds only its end.
    std::array<char, 256> ignored{};
    open = !(*socket_)->receive(ignored).ended;
    full_ = false;
  }
  if (!open || !send()) {
    const bool cut = first_sent_bytes_ > 0;
    hang_up();
    return cut ? "the connection was closed" : "";
  }
  if (!events_.reached(active_at_ + max_idle)) return {};
  const bool stuck = !queue_.empty();
  hang_up();
  drop_all();
  return stuck ? "it reads nothing" : "";
}

// False if the connection has ended.
bool outbound_link::send() {
  while (!full_ && !queue_.empty()) {
    const std::string_view rest = std::string_view(*queue_.front()).substr(first_sent_bytes_);
    const replication::channel::transfer put = (*socket_)->send(rest);
    counted_.sent_bytes += put.bytes;
    first_sent_bytes_ += put.bytes;
    if (put.bytes > 0) active_at_ = events_.now();
    if (put.ended) return false;
    full_ = put.bytes < rest.size();
    if (!full_) drop_first();
  }
  socket_->await_room(full_);
  return true;
}

bool outbound_link::begin_dial() noexcept {
  if (socket_ || dialling_ || queue_.empty() || !events_.reached(next_dial_)) return false;
  return dialling_ = true;
}

// Messages wait during a pause, so a node that is back misses none that were published since.
std::string outbound_link::dialled(std::unique_ptr<replication::channel> made,
                                   std::string problem) {
  constexpr std::chrono::milliseconds min_pause{32};
  constexpr unsigned max_doublings = 5;
  constexpr unsigned forgiven_failures = 2;
  dialling_ = false;
  failed_dials_ = made ? 0 : std::min(failed_dials_ + 1, max_doublings);
  next_dial_ = events_.now() + min_pause * (1U << failed_dials_);
  if (!made && failed_dials_ <= forgiven_failures) return {};
  if (!made) {
    drop_all();
    return problem;
  }

  // Or a trickle of messages would go on into the buffer of a host that has vanished.
  const unsigned patience_ms = 15'000;
  ::setsockopt(made->descriptor(), IPPROTO_TCP, TCP_USER_TIMEOUT, &patience_ms, sizeof patience_ms);
  socket_.emplace(std::move(made), events_, counted_.outbound_links);
  active_at_ = events_.now();
  return {};
}

// A batch that was begun cannot go on where it stopped.
void outbound_link::hang_up() {
  socket_.reset();
  full_ = false;
  if (first_sent_bytes_ > 0) drop_first();
}

void outbound_link::drop_first() {
  counted_.dropped_bytes += queue_.front()->size() - std::exchange(first_sent_bytes_, 0);
  queued_bytes_ -= queue_.front()->size() + limits::item_bytes;
  queue_.pop_front();
}

void outbound_link::drop_all() {
  while (!queue_.empty()) drop_first();
}

}  // namespace slotwise::messages
