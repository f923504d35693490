// A connection's socket: when it is read and written, and how it ends.
#include "server/net/connection.hpp"

#include <algorithm>

#include "server/messages/recipient.hpp"
#include "server/net/peer_dialer.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

connection::connection(worker& home, arrival client)
    : home_(home),
      link_(std::move(client.link)),
      node_seat_(std::move(client.in_node)),
      worker_seat_(std::move(client.in_worker)),
      input_(home.input_blocks),
      output_(home.output_strings),
      account_{home.node().client_memory_bytes} {
  id = client.id;
  descriptor = link_.descriptor();
  peer = std::move(client.peer);
  local = std::move(client.local);
  tls = link_.secure();
  connected_at = active_at = home.runner().read_clock();
  authenticated = !home.node().password.required();
  deadline_ = connected_at + limits::greeting_time;
  home.events().add(descriptor, watched_events_, this);
  if (client.refused) close_with(too_many_clients_error);
  touch();
}

bool connection::trusted() const noexcept {
  return authenticated || !home_.node().password.required();
}

commands::client_memory connection::memory() const noexcept {
  const std::size_t own = held_bytes();
  return {.input_bytes = input_.unread_bytes(),
          .output_bytes = output_.unsent_bytes(),
          .total_bytes = sizeof(connection) + own % memory_charge::unit_bytes + account_.bytes};
}

bool connection::blocked() const noexcept {
  if (alone_) return alone_->asleep_until().has_value();
  return round_ && round_->wait() != nullptr && round_->wait()->blocked;
}

bool connection::interrupt_sleep(unblock_reason why) {
  if (!alone_ || !alone_->asleep_until()) return false;
  unblocked = why;
  schedule();
  return true;
}

void connection::on_ready(std::uint32_t events) {
  if (!connected()) return;
  if ((events & EPOLLOUT) != 0) socket_full_ = false;
  if ((events & EPOLLRDHUP) != 0) hung_up = true;
  if (((events & EPOLLIN) != 0 || link_.receive_needs_room()) && wants_input()) receive();
  // Once all the turn's clients have been heard, so that the worker can look ahead.
  if ((events & (EPOLLERR | EPOLLHUP)) == 0) return schedule();
  advance();
  disconnect();
}

void connection::schedule() {
  if (!std::exchange(scheduled_, true)) home_.send(home_.index(), *this);
}

void connection::arrive(worker&) {
  scheduled_ = false;
  if (link_.has_input() && wants_input()) receive();
  advance();
}

void connection::foretell(look_ahead& keys) const {
  if (starving_ && !input_is_pinned() && trusted()) keys.expect_requests(input_.unread());
}

void connection::touch() {
  if (!std::exchange(touched_, true)) home_.settle_later(*this);
}

bool connection::wants_input() const noexcept {
  if (input_ended_) return false;
  if (phase_ != phase::open || input_.unread_bytes() < limits::read_ahead_bytes) return true;
  // A client that does not read may be blocked in a write, and would wait for us for ever.
  return (starving_ && !round_) || (socket_full_ && backlogged());
}

void connection::receive() {
  const transfer got = link_.receive(input_.room(input_is_pinned()));
  received_bytes += got.bytes;
  home_.counters().network_reads += got.bytes > 0 ? 1 : 0;
  home_.counters().network_in_bytes += got.bytes;
  if (phase_ == phase::open) {
    input_.received(got.bytes);
  } else if (got.bytes > 0) {
    must_linger_ = true;
  }
  if (got.status == link_status::broken) return disconnect();
  if (got.status == link_status::ended) input_ended_ = hung_up = true;
  if (got.status == link_status::refused) {
    log::refusal("tls", "TLS failed with client " + peer.to_string() + ": " + link_.tls_failure());
    must_linger_ = true;  // For the alert's sake.
    return finish();
  }
  if (input_.unread_bytes() > bounds().input_bytes && backlogged()) {
    log::refusal("input", "closing client " + peer.to_string() +
                              ": it reads no replies, and has sent over " +
                              std::to_string(bounds().input_bytes) + " more bytes");
    ++home_.counters().evicted_connections;
    disconnect();
  }
}

void connection::send() {
  if (output_.delayed_since()) {
    home_.runner().refresh();
    output_.release(home_.runner().now() - home_.runner().faults().latency());
    if (home_.node().stopping()) output_.release(time_point::max());
  }
  const std::string_view bytes = output_.sendable();
  if (socket_full_ || !link_.established()) return;
  const transfer put = bytes.empty() ? transfer() : link_.send(bytes);
  if (put.status != link_status::fine) return disconnect();
  sent_bytes += put.bytes;
  home_.counters().network_out_bytes += put.bytes;
  socket_full_ = put.bytes < bytes.size();
  output_.sent(put.bytes);
  if (!backlogged() && std::exchange(awaits_room_, false)) schedule();
}

void connection::close_with(std::string_view error) {
  commands::reply_writer(output_.text(), version).error(error);
  home_.counters().count_error(error);
  must_linger_ = true;
  phase_ = phase::closing;
}

void connection::close_if_quiet() {
  const bool engaged =
      input_is_pinned() || alone_ || queue || subscribed() || input_.unread_bytes() > 0;
  if (phase_ != phase::open || engaged) return;
  if (home_.runner().read_clock() - active_at < limits::quiet_time) return;
  phase_ = phase::closing;
  touch();
}

void connection::finish() {
  if (becomes_link) {
    home_.events().remove(descriptor);
    if (messages_from.empty()) {
      home_.node().replication.adopt(make_channel(std::move(link_)));
    } else {
      home_.node().messages.other_nodes.adopt({messages_from}, make_channel(std::move(link_)));
    }
    return disconnect();
  }
  link_.finish();
  if (input_ended_ || !must_linger_) return disconnect();
  phase_ = phase::lingering;
  deadline_ = home_.runner().read_clock() + limits::linger_time;
  output_.discard();
  socket_full_ = false;
  touch();
}

void connection::disconnect() {
  if (!connected()) return;
  phase_ = phase::closed;
  node_seat_.reset();  // First, so that a client which sees the end finds the seat free.
  worker_seat_.reset();
  link_ = {};
  if (recipient) recipient->close();
  if (round_) round_->abandon();
  touch();
}

void connection::on_alarm() {
  alarm_.reset();
  schedule();
  if (!deadline_ || home_.runner().now() < *deadline_) return;
  deadline_.reset();
  if (phase_ == phase::lingering) return disconnect();
  log::refusal("greeting", "closing client " + peer.to_string() + ": it has not finished " +
                               (link_.established() ? "AUTH" : "the TLS handshake") + " after " +
                               std::to_string(limits::greeting_time.count()) + " s");
  disconnect();
}

bool connection::settle() {
  // Clients that give up on a stalled server and dial again would otherwise take every seat.
  if (phase_ == phase::open && input_ended_ && (held_ || (round_ && round_->suspended()))) {
    phase_ = phase::closing;
  }
  if (recipient) phase_ == phase::open ? send_pushes() : recipient->close();
  if (phase_ == phase::open || phase_ == phase::closing) send();
  if (phase_ == phase::closing && output_.unsent_bytes() == 0) finish();
  if (phase_ == phase::lingering && input_ended_) disconnect();
  if (phase_ == phase::open && link_.established() && trusted()) deadline_.reset();

  if (phase_ != phase::open) drop_work();
  if (hung_up && round_) round_->hang_up();
  if (!connected()) output_.discard();
  if (!connected() && !input_is_pinned()) {
    queue.reset();
    watches.reset();
    exec_rest_.reset();
  }
  if (!input_is_pinned()) {
    phase_ == phase::open ? input_.tidy() : input_.discard();
    clear_and_trim(words_, limits::kib);
  }
  charge_.set(account_, held_bytes());
  if (connected()) watch();
  set_alarm();
  touched_ = false;
  return connected() || scheduled_ || input_is_pinned();
}

void connection::watch() {
  const bool reading = wants_input();
  const bool writing = socket_full_ || link_.receive_needs_room();
  // Behind a long pipeline, a command that sleeps would never read as far as the end.
  const bool sleeping =
      !hung_up && ((alone_ && alone_->asleep_until()) || (round_ && round_->wait() != nullptr));
  const std::uint32_t events = (reading ? EPOLLIN : 0U) | (writing ? EPOLLOUT : 0U) |
                               (sleeping && !reading ? EPOLLRDHUP : 0U);
  if (std::exchange(watched_events_, events) != events) {
    home_.events().change(descriptor, events, this);
  }
  if (reading && link_.has_input()) schedule();
}

// A pause or a fault may end early, so whatever waits for one looks again after every tick.
void connection::set_alarm() {
  std::optional<time_point> wanted = deadline_;
  if (const auto since = output_.delayed_since(); since || held_) {
    const executor& runner = home_.runner();
    wanted = runner.now() + storage::partition::tick_interval;
    if (since) wanted = std::min(*wanted, *since + runner.faults().latency());
  }
  if (const auto until = alone_ ? alone_->asleep_until() : std::nullopt) {
    wanted = std::min(wanted.value_or(*until), *until);
  }
  if (!connected()) wanted.reset();
  if (wanted != alarm_) home_.set_alarm(*this, std::exchange(alarm_, wanted), wanted);
}

}  // namespace slotwise::server
