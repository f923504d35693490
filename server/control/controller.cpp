// Finds what each event concerns, and has it reviewed.
#include "server/control/controller.hpp"

#include "server/control/request_review.hpp"
#include "server/control/staffing.hpp"

namespace slotwise::control {

controller::controller(const turn& t)
    : election_(revision_of(t.state.election())), elected_at_(t.now) {
  notice_all(t.state);
  t.say("this node runs the controller");
}

void controller::notice_all(const cluster_state& state) {
  requests_.due = staffing_.due = time_point::min();
  for (const auto& [id, shard] : state.shards()) touched_.insert(id);
  for (const auto& [id, node] : state.nodes()) {
    if (state.live().contains(id) == departures_.contains(id)) came_or_went_.insert(id);
  }
}

void controller::notice(const cluster_state& state, const etcd::changes& news) {
  for (const etcd::event& event : news.events) touch(state, event.entry.key);
}

void controller::touch(const cluster_state& state, std::string_view key) {
  requests_.due = staffing_.due = time_point::min();
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (key.starts_with(keys::live)) came_or_went_.emplace(name);
  if (key.starts_with(keys::requests)) {
    transfers_in_doubt_ = true;
  } else if (key.starts_with(keys::shards)) {
    touched_.emplace(name);
  } else if (const std::string_view shard = state.shard_of(name); !shard.empty()) {
    touched_.emplace(shard);
  }
}

void controller::step(const turn& t) {
  for (const std::string& key : out_.settle(t)) touch(t.state, key);
  for (const std::string& node : std::exchange(came_or_went_, {})) {
    if (t.state.live().contains(node)) {
      departures_.erase(node);
    } else {
      departures_[node] = t.now;
    }
  }
  // Without the length of a lease, no wait can be judged.
  if (t.state.settings() != nullptr && !t.state.settings()->readable) return;

  const auto run = [&](sweep& s, const auto& look) {
    if (s.due == time_point::max() || !t.reached(std::max(s.due, s.allowed))) return;
    review r = begin_review(t);
    look(r);
    s.due = r.again_at;
    s.allowed = t.now + s.interval;
    t.out.wake_by(s.due);
  };
  // First, since a failover matters most, and what is decided first has the key.
  review_shards(t);
  run(requests_, [&](review& r) {
    review_requests(r, out_, endings_);
    if (!std::exchange(transfers_in_doubt_, false)) return;
    for (const auto& [id, shard] : t.state.shards()) {
      if (shard.move || shard.handover) touched_.insert(id);
    }
    review_shards(t);
  });
  run(staffing_, [&](review& r) {
    review_staffing(r, out_);
    std::erase_if(departures_, [&](const auto& d) { return !t.state.nodes().contains(d.first); });
  });
  out_.send(t);
}

void controller::review_shards(const turn& t) {
  while (!alarms_.empty() && alarms_.begin()->first <= t.now) {
    touched_.insert(alarms_.extract(alarms_.begin()).value().second);
  }
  for (const std::string& id : std::exchange(touched_, {})) {
    watched_shard& watched = shards_[id];
    alarms_.erase({watched.again_at, id});
    const auto* shard = find(t.state.shards(), id);
    if (shard == nullptr) {
      shards_.erase(id);
      continue;
    }
    review r = begin_review(t);
    // If its key is busy, it is touched again once that is over.
    if (auto next = review_shard(r, id, *shard, watched.memory)) out_.take(std::move(*next));
    for (std::string& warning : r.warnings) t.warn(std::move(warning));
    watched.again_at = r.again_at;
    if (r.again_at != time_point::max()) alarms_.emplace(r.again_at, id);
  }
  if (!alarms_.empty()) t.out.wake_by(alarms_.begin()->first);
}

}  // namespace slotwise::control
