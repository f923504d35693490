// A node's identity and its pool of connections.
#include "core/node.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace slotwise::core {

using namespace std::chrono_literals;

node::node(context& shared, node_host& host, address endpoint, std::uint32_t rotation)
    : context_(shared),
      host_(host),
      limits_(shared.settings, *counters_),
      health_(shared.stall_after, shared.settings.timeout),
      rotation_(rotation),
      info_{.endpoint = std::move(endpoint)},
      name_(info_.endpoint.to_string()) {
  limits_.share_seats(shared.outside.shared_seats(), name_);
}

node::~node() {
  assert(holders_ == 0);
  shut_down();
}

void node::describe(const node_info& announced, node_role role) {
  set_role(role);
  if (announced.id != info_.id && !info_.id.empty()) {
    // Another server has taken the address, so what was known about the last one is void.
    greeting_ = {};
    if (replaced_) forget_failed_dials();
  }
  info_.id = announced.id;
  info_.hostname = announced.hostname;
  set_zone(announced.zone.empty() ? greeting_.zone : announced.zone);
}

// Only a node that is up gets promoted, however long we had meant to wait before dialling it again.
void node::set_role(node_role role) {
  const bool promoted = std::exchange(role_, role) != role && role == node_role::primary;
  if (promoted && health_.condition() == health::ailment::unreachable) forget_failed_dials();
}

void node::forget_failed_dials() {
  for (const auto& each : shared_) {
    if (each->dial_failed()) each->hang_up();
  }
  replaced_ = false;
  health_.reset();
  announce_health();
  look_again();
}

void node::set_zone(const std::string& zone) {
  info_.zone = zone;
  const std::string& ours = context_.settings.zone;
  if (ours.empty() || zone.empty()) {
    place_ = locality::unknown;
  } else {
    place_ = ours == zone ? locality::local : locality::cross_zone;
  }
}

bool node::connected() const noexcept { return std::ranges::any_of(shared_, &connection::ready); }
bool node::dialling() const noexcept { return std::ranges::any_of(shared_, &connection::dialling); }

std::size_t node::address_count() const {
  return shared_.empty() ? 0 : shared_.front()->address_count();
}

bool node::unused() const noexcept {
  return holders_ == 0 && std::ranges::all_of(shared_, &connection::idle) &&
         std::ranges::all_of(exclusive_, &connection::idle);
}

void node::open_connections() {
  while (shared_.size() < context_.settings.connections) {
    shared_.push_back(
        std::make_unique<connection>(context_, host_, *this, connection::use::shared));
  }
}

// One connection is enough to find out when an unreachable node is back.
bool node::wants_up(const connection& which) const noexcept {
  return kept_ &&
         (health_.condition() != health::ailment::unreachable || &which == shared_.front().get());
}

// A slot keeps to one connection, so that its commands keep their order.
connection& node::connection_for(hash_slot slot) {
  if (shared_.size() == 1) return *shared_.front();
  open_connections();
  connection& usual = *shared_[to_index(slot) % shared_.size()];
  if (!usual.dial_failed()) return usual;
  // A server at its client limit may grant only some of them.
  const auto working = std::ranges::find_if_not(shared_, &connection::dial_failed);
  return working != shared_.end() ? **working : usual;
}

bool node::enqueue(detail::call& call) {
  if (!call.progress.dedicated) {
    connection_for(call.slot).enqueue(call);
  } else {
    const auto* rare = call.command->rare();
    connection* const own = rare != nullptr && rare->subscribes
                                ? subscriber_connection()
                                : dedicated_to(call, awaiting_connection_.empty());
    if (own == nullptr) return false;
    own->enqueue(call);
  }
  if (!awaits_flush()) host_.schedule_flush(*this);
  return true;
}

void node::flush() {
  // Starting anywhere keeps one busy connection from taking all the room that the limits leave.
  const std::size_t first = shared_.size() > 1 ? context_.random_below(shared_.size()) : 0;
  for (std::size_t i = 0; i < shared_.size(); ++i) shared_[(first + i) % shared_.size()]->flush();
  for (const auto& each : exclusive_) each->flush();
  if (subscriber_) subscriber_->flush();
  if (!awaiting_connection_.empty()) lend_connections();
}

void node::start_keeping() {
  kept_ = true;
  open_connections();
  for (const auto& each : shared_) each->connect();
}

void node::stop_keeping() {
  kept_ = false;
  if (!shared_.empty() || !exclusive_.empty()) look_again();
}

void node::measure(duration max_age) {
  keep();
  if (context_.now() - std::max(measured_, probed_) < max_age) return;
  if (!shared_.front()->ready() || !shared_.front()->idle()) return;
  probed_ = context_.now();
  shared_.front()->ping();
}

void node::redial() {
  if (context_.now() - redialled_ < 1s) return;
  redialled_ = context_.now();
  ++rotation_;
  for (const auto& each : shared_) each->retire();
  for (const auto& each : exclusive_) {
    if (each->vacant()) each->retire();
  }
  if (subscriber_) subscriber_->retire();
}

void node::authenticate(const credentials& login) {
  for (const auto& each : shared_) each->authenticate(login);
  for (const auto& each : exclusive_) each->authenticate(login);
  if (subscriber_) subscriber_->authenticate(login);
}

std::vector<detail::call*> node::calls() {
  std::vector<detail::call*> all;
  for (const auto& each : shared_) each->list_calls(all);
  for (const auto& each : exclusive_) {
    if (each->leased()) each->list_calls(all);
  }
  if (subscriber_) subscriber_->list_calls(all);
  for (detail::call& call : awaiting_connection_) all.push_back(&call);
  return all;
}

std::vector<detail::call*> node::all_calls() {
  std::vector<detail::call*> all = calls();
  for (const auto& each : exclusive_) {
    if (!each->leased()) each->list_calls(all);
  }
  return all;
}

void node::shut_down() {
  kept_ = false;
  shared_.clear();
  exclusive_.clear();
  subscriber_.reset();
  list_hook<node>::unlink();
  context_.cancel_alarm(*this);
}

void node::on_replies_read(bool retiring) {
  if (retiring || !awaiting_connection_.empty() ||
      std::ranges::any_of(shared_, &connection::has_waiting)) {
    host_.schedule_flush(*this);
  }
  if (health_.condition() != announced_) announce_health();
  if (!kept_ || !healthy()) look_again();
}

void node::ring() {
  for (const auto& each : shared_) each->check_for_input();
  time_point next = never;
  for (const auto& each : shared_) next = std::min(next, each->tick());
  for (const auto& each : exclusive_) next = std::min(next, each->tick());
  if (subscriber_) next = std::min(next, tick_subscriber());
  next = std::min({next, judge_silence(), probe()});
  if (!awaiting_connection_.empty()) lend_connections();

  if (!kept_ && unused()) {
    shut_down();
    health_.reset();
    announce_health();
    return;
  }
  // A node that is not kept must notice when its last call has gone.
  if (!kept_) next = std::min(next, context_.now() + 1s);
  context_.set_alarm(*this, std::max(next, context_.now() + 1us));
}

}  // namespace slotwise::core
