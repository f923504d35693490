// Carrying bytes both ways through whatever ails the server and the network.
#include "sim/model/wire.hpp"

#include <algorithm>

namespace slotwise::sim {

class wire::client_end final : public core::link {
public:
  client_end(std::shared_ptr<wire> line, std::size_t addresses)
      : wire_(std::move(line)), addresses_(addresses) {}
  client_end(const client_end&) = delete;
  client_end& operator=(const client_end&) = delete;

  // The kernel goes on sending for a while.
  ~client_end() override {
    wire_->listener_ = nullptr;
    if (wire_->unread_bytes_ > 0) wire_->later(wire_->world_.luck.between({}, 5s), &wire::reset);
  }

  void send(std::string_view bytes) override {
    if (!wire_->accepted_) wire_->world_.violate("bytes were sent before the dial was done");
    wire_->unread_bytes_ += bytes.size();
    wire_->transmit(wire_->up_, bytes, {}, &wire::serve);
  }
  bool congested() const override { return wire_->unread_bytes_ > wire_->cluster_.window_bytes; }
  bool has_input() const override {
    return wire_->tell_ready_ || (!wire_->down_.arrived.empty() && wire_->reaches_client());
  }
  std::size_t address_count() const override { return addresses_; }
  std::string_view dial_stage() const override { return "connecting"; }

private:
  std::shared_ptr<wire> wire_;
  std::size_t addresses_;
};

std::unique_ptr<core::link> wire::dial(cluster& servers, const core::dial_request& request,
                                       core::link_listener& listener,
                                       const time_point& busy_until) {
  server* const peer = servers.resolve(request);
  auto line = std::make_shared<wire>(servers, peer, listener, busy_until);
  if (peer != nullptr) {
    peer->dials.push_back(servers.surroundings().now());
    peer->attach(line);
  }
  line->later(2 * servers.latency, &wire::accept);
  const bool named = request.endpoint == cluster::seed();
  return std::make_unique<client_end>(std::move(line), named ? servers.seed_addresses() : 1);
}

wire::wire(cluster& servers, server* peer, core::link_listener& listener,
           const time_point& busy_until)
    : cluster_(servers),
      world_(servers.surroundings()),
      peer_(peer),
      listener_(&listener),
      busy_until_(busy_until),
      session_{.id = ++servers.connections_made} {}

void wire::later(duration delay, void (wire::*step)()) {
  world_.after(delay, [self = shared_from_this(), step] { ((*self).*step)(); });
}

void wire::accept() {
  constexpr duration syn_retry = 1s;
  if (listener_ == nullptr || ended_ || silent_) return;
  if (peer_ == nullptr) return fail(errc::unavailable, "no route to host");
  if (peer_->ails().cut_off) return later(syn_retry, &wire::accept);
  if (peer_->ails().down) return fail(errc::unavailable, "connection refused");
  accepted_ = tell_ready_ = true;
  if (peer_->ails().full) {
    transmit(down_, "-ERR max number of clients reached\r\n", {}, &wire::deliver);
    fail(errc::connection_lost, "closed by the peer");
  }
  deliver();
}

time_point wire::next_arrival(direction& way, duration extra) {
  dice& luck = world_.luck;
  duration delay = extra + luck.between(cluster_.latency, 2 * cluster_.latency);
  if (cluster_.rough_network && luck.one_in(100)) delay += luck.between({}, 40ms);
  return way.last_arrival = std::max(way.last_arrival, world_.now() + delay);
}

void wire::transmit(direction& way, std::string_view bytes, duration extra,
                    void (wire::*reader)()) {
  while (!bytes.empty() && !silent_ && !ended_) {
    const bool split = cluster_.rough_network && world_.luck.one_in(4);
    const std::size_t size = split ? 1 + world_.luck.below(bytes.size()) : bytes.size();
    world_.at(next_arrival(way, extra),
              [self = shared_from_this(), &way, reader, piece = std::string(bytes, 0, size)] {
                way.arrived += piece;
                ((*self).*reader)();
              });
    bytes.remove_prefix(size);
  }
}

void wire::serve() {
  if (ended_ || !peer_->in_touch()) return;
  std::string_view unread = up_.arrived;
  std::string replies;
  const duration blocked = peer_->serve(session_, unread, replies);
  const std::size_t taken = up_.arrived.size() - unread.size();
  up_.arrived.erase(0, taken);
  if (taken > 0 && unread_bytes_ > cluster_.window_bytes) {
    tell_progress_ = true;
    later({}, &wire::deliver);
  }
  unread_bytes_ -= taken;
  transmit(down_, replies, blocked + peer_->ails().lag, &wire::deliver);
}

void wire::reset() {
  if (!accepted_ || ended_) return;
  if (world_.luck.one_in(2)) down_.last_arrival = {};  // The reset overtakes the replies.
  fail(errc::connection_lost, "connection reset by the peer");
}

void wire::fail(errc code, std::string_view cause) {
  ended_ = true;
  if (silent_) return;
  world_.at(next_arrival(down_, {}), [self = shared_from_this(), failure = error(code, cause)] {
    self->failure_ = failure;
    self->deliver();
  });
}

void wire::reconsider() {
  if (!accepted_) return;
  if (peer_->ails().down) reset();
  later({}, &wire::serve);
  later({}, &wire::deliver);
}

bool wire::reaches_client() const noexcept {
  return !accepted_ || (!peer_->ails().cut_off && !peer_->ails().muted);
}

// Any of the listener's functions may hang up.
void wire::deliver() {
  if (listener_ == nullptr) return;
  if (world_.now() < busy_until_) return later(busy_until_ - world_.now(), &wire::deliver);
  if (std::exchange(tell_ready_, false)) listener_->on_link_ready(std::nullopt);
  if (listener_ != nullptr && std::exchange(tell_progress_, false)) listener_->on_link_progress();
  if (!reaches_client()) return;
  if (listener_ != nullptr && !down_.arrived.empty()) {
    listener_->on_link_bytes(std::exchange(down_.arrived, {}));
  }
  if (listener_ != nullptr && failure_) {
    std::exchange(listener_, nullptr)->on_link_failed(failure_->kind(), failure_->cause());
  }
}

}  // namespace slotwise::sim
