// Carries out planned failovers and slot moves, on the primary that gives.
#include "server/control/transfer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "server/control/slot_set.hpp"

namespace slotwise::control {
namespace {

using replication::follower_status;
using replication::move_state;

constexpr milliseconds pause_poll{1};
constexpr milliseconds stopping_pause_limit{1000};
/// The other replicas get this long to catch up too, which may spare them a full sync.
constexpr milliseconds wait_for_others{30};
/// A copy is aborted if it gets nowhere for this long. At a low rate, its steps are far apart.
std::chrono::seconds stall_limit(const cluster_state& state, const move_record& move) {
  constexpr std::uint64_t largest_step_bytes = std::uint64_t{64} << 20U;
  const std::uint64_t rate = move.bytes_per_second;
  return state.lease() * 10 + std::chrono::seconds(rate == 0 ? 0 : largest_step_bytes / rate);
}

const follower_status* follower_in_sync(const replication::status& status, const std::string& id) {
  const auto found = std::ranges::find(status.followers, node_id{id}, &follower_status::id);
  return found != status.followers.end() && found->connected && found->in_sync ? &*found : nullptr;
}

}  // namespace

void transfer::step(const turn& t, const situation& s, replication::orders& orders) {
  if (s.stopping) {
    orders.writes_paused = true;
    hand_over_to_stop(t, s);
  } else {
    hand_over(t, s, orders);
  }
  move_slots(t, s, orders);
}

void transfer::on_outcome(transaction_id id, const etcd::outcome& outcome) {
  if (id != in_flight_) return;
  in_flight_ = transaction_id::none;
  landed_ = outcome.what == etcd::verdict::succeeded;
}

bool transfer::may_send(const turn& t, const situation& s) const {
  if (in_flight_ != transaction_id::none || !s.shard.readable) return false;
  return sent_on_ != s.shard.modified || (!landed_ && t.reached(sent_at_ + milliseconds(20)));
}

void transfer::send(const turn& t, const situation& s, const shard_record& next,
                    etcd::transaction rest) {
  const std::string key = keys::of(keys::shards, s.shard_id);
  rest.when.push_back(etcd::modified_at(key, s.shard.modified));
  rest.then.push_back(etcd::put(key, encode(next)));
  in_flight_ = t.send(std::move(rest));
  sent_on_ = s.shard.modified;
  sent_at_ = t.now;
}

bool transfer::holds_pause(const attempt& of, const situation& s) const noexcept {
  return of.paused_at && (of.problem.empty() || swap_sent_on_ == s.shard.modified);
}

void transfer::hand_over(const turn& t, const situation& s, replication::orders& orders) {
  if (handover_ != s.shard.handover) {
    handover_ = s.shard.handover;
    handing_over_ = {.progressed_at = t.now};
  }
  if (!handover_ || !handover_->problem.empty()) return;
  attempt& now = handing_over_;
  if (now.problem.empty() && !now.paused_at) {
    if (s.obeyed && s.leased && follower_in_sync(s.status, handover_->to) != nullptr) {
      now.paused_at = t.now;
      t.say("pausing writes, to hand over to " + brief(handover_->to));
    } else if (t.reached(now.progressed_at + t.state.lease())) {
      now.problem = "the replica is not in sync";
    }
  } else if (now.problem.empty()) {
    if (t.reached(*now.paused_at + handover_->pause_limit)) {
      now.problem = fmt::format("it was not over within {} ms", handover_->pause_limit.count());
    } else {
      swap_primary(t, s, handover_->to, *now.paused_at);
    }
  }
  if (!now.problem.empty() && may_send(t, s)) {
    shard_record next = s.shard.value();
    next.handover->problem = now.problem;
    send(t, s, next, {});
  }
  orders.writes_paused = holds_pause(now, s);
  if (orders.writes_paused && now.problem.empty()) t.out.wake_by(t.now + pause_poll);
}

void transfer::hand_over_to_stop(const turn& t, const situation& s) {
  const bool first = !stopping_since_;
  if (first) stopping_since_ = t.now;
  t.out.wake_by(t.now + pause_poll);
  const follower_status* best = nullptr;
  for (const replica_record& replica : s.shard.replicas) {
    const follower_status* follower = follower_in_sync(s.status, replica.id);
    if (follower == nullptr || find(t.state.live(), replica.id) == nullptr) continue;
    if (best == nullptr || follower->offset > best->offset) best = follower;
  }
  gave_up_ = best == nullptr || t.reached(*stopping_since_ + stopping_pause_limit);
  if (!gave_up_ && !first) swap_primary(t, s, best->id.text, *stopping_since_);
}

void transfer::swap_primary(const turn& t, const situation& s, const std::string& to,
                            time_point paused_at) {
  const follower_status* successor = follower_in_sync(s.status, to);
  const auto* alive = find(t.state.live(), to);
  if (!s.obeyed || successor == nullptr || successor->offset != s.status.at.offset) return;
  if (alive == nullptr || !alive->readable || s.shard.replica(to) == nullptr) return;
  const bool others_behind = std::ranges::any_of(s.status.followers, [&](const auto& other) {
    return other.connected && other.in_sync && other.offset != s.status.at.offset;
  });
  if ((others_behind && !t.reached(paused_at + wait_for_others)) || !may_send(t, s)) return;

  // What is known of the successor is from a link that was alive less than a lease ago, and no
  // other process can have taken its id since, unless it stopped cleanly and so lost nothing.
  if (t.now >= successor->promise_asked_at + milliseconds(t.state.lease()) / 2) return;
  shard_record next = s.shard.value();
  next.promote(to, alive->run, node_health::online);
  send(t, s, next, {{t.state.same_run(to)}});
  swap_sent_on_ = s.shard.modified;
}

void transfer::move_slots(const turn& t, const situation& s, replication::orders& orders) {
  if (!s.shard.move) return;
  const move_record& move = *s.shard.move;
  if (move_ != move.id) {
    move_ = move.id;
    moving_ = {.progressed_at = t.now};
  }
  if (!t.state.move_problem(s.shard).empty()) return;

  const auto copy = std::ranges::find(s.status.exports, move.id, &replication::move_status::id);
  if (moving_.problem.empty()) watch_copy(t, s, copy == s.status.exports.end() ? nullptr : &*copy);
  const bool paused = holds_pause(moving_, s);
  if (moving_.problem.empty() || paused) {
    orders.exports.push_back({.id = move.id,
                              .slots = move.slots,
                              .target = t.state.info(find(t.state.shards(), move.to)->primary),
                              .bytes_per_second = move.bytes_per_second,
                              .paused = paused});
  }
  if (!moving_.problem.empty() && !s.stopping && may_send(t, s)) {
    shard_record next = s.shard.value();
    next.move->problem = moving_.problem;
    send(t, s, next, {});
  }
}

void transfer::watch_copy(const turn& t, const situation& s, const replication::move_status* copy) {
  const move_record& move = *s.shard.move;
  const move_state state = copy != nullptr ? copy->state : move_state::copying;
  if (copy != nullptr && std::exchange(copied_bytes_, copy->copied_bytes) != copy->copied_bytes) {
    moving_.progressed_at = t.now;
  }
  if (state == move_state::failed) {
    moving_.problem = copy->problem.empty() ? "the copy failed" : copy->problem;
  } else if (moving_.paused_at) {
    t.out.wake_by(t.now + pause_poll);
    if (t.reached(*moving_.paused_at + move.pause_limit)) {
      moving_.problem =
          fmt::format("the pause was not over within {} ms", move.pause_limit.count());
    } else if (state == move_state::handed_over) {
      swap_slots(t, s);
    }
  } else if (state == move_state::caught_up && s.leased && !s.stopping) {
    moving_.paused_at = t.now;
    t.out.wake_by(t.now + pause_poll);
  } else if (t.reached(moving_.progressed_at + stall_limit(t.state, move))) {
    moving_.problem = "the copy has stalled: can the source reach the target?";
  }
}

void transfer::swap_slots(const turn& t, const situation& s) {
  const move_record& move = *s.shard.move;
  const stored<shard_record>& target = *find(t.state.shards(), move.to);
  if (!target.readable || target.failover != 0 || s.shard.failover != 0) return;
  if (!t.state.primary_is_live(target) || !may_send(t, s)) return;

  shard_record taker = target.value();
  taker.slots = joined(taker.slots, shared_by(move.slots, s.shard.slots));
  shard_record giver = s.shard.value();
  giver.slots = without(giver.slots, move.slots);
  giver.move.reset();
  const std::string target_key = keys::of(keys::shards, move.to);
  send(t, s, giver,
       {{etcd::modified_at(target_key, target.modified), t.state.same_run(target.primary)},
        {etcd::put(target_key, encode(taker))}});
  swap_sent_on_ = s.shard.modified;
}

}  // namespace slotwise::control
