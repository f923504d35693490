// Passing on what nodes report, and answering what they ask.
#include <algorithm>

#include "core/engine.hpp"

namespace slotwise::core {

using namespace std::chrono_literals;

void engine::on_answer(detail::call& call, node& from, resp::view reply) {
  dispatcher_.on_answer(call, from, reply);
  if (close_by_ != never) context_.want_turn();
}

void engine::on_lost(detail::call& call, node& from, const error& cause) {
  dispatcher_.on_lost(call, from, cause);
}

void engine::on_returned(detail::call& call, const error& cause) {
  dispatcher_.on_returned(call, cause);
}

void engine::on_push(node& from, const push& heard, bool awaited) {
  subscriptions_.on_push(from, heard, awaited);
}

void engine::on_deafened(node& which) { subscriptions_.on_deafened(which); }

void engine::on_late(detail::call& call, node& at) { dispatcher_.on_late(call, at); }

std::optional<duration> engine::hedge_after() const { return dispatcher_.hedge_after(); }

// Not at once: the node may be in the middle of reading its replies.
void engine::on_fallen_sick(node& which) {
  if (table_.find(which.info().endpoint) != &which) return;  // A seed carries no calls.
  which.retain();
  fallen_sick_.push_back(&which);
  context_.want_turn();
}

void engine::on_trouble() { schedule_.request(); }

void engine::on_reassigned() { gates_.close_all(); }

void engine::on_zone_learned() {
  zones_changed_ = true;
  context_.want_turn();
}

void engine::on_busy(bool busy) { busy ? ++busy_connections_ : --busy_connections_; }

void engine::schedule_flush(node& which) {
  if (!which.awaits_flush()) to_flush_.push_back(which);
  context_.want_turn();
}

// The lower median of a few connected nodes. Only recent figures count, so that a client which is
// itself short of CPU sees its peers slow down too.
std::optional<duration> engine::peer_latency(const node& except) {
  constexpr std::size_t enough_peers = 9;
  std::vector<duration> samples;
  std::size_t peers = 0;
  for (node* peer : table_.members()) {
    if (peer == &except || !peer->kept() || !peer->connected()) continue;
    peer->measure(500ms);
    const auto latency = peer->latency();
    if (latency && context_.now() - peer->latency_measured() < 2s) samples.push_back(*latency);
    if (++peers == enough_peers) break;
  }
  if (samples.empty()) return std::nullopt;
  std::ranges::sort(samples);
  return samples[(samples.size() - 1) / 2];
}

}  // namespace slotwise::core
