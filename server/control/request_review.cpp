// The course of a request, and those that order handovers and slot moves.
#include "server/control/request_review.hpp"

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "server/control/placement.hpp"

namespace slotwise::control {
namespace {

constexpr std::chrono::hours kept_after_ending{1};

request_index index_requests(const cluster_state& state) {
  request_index index;
  for (const auto& [id, shard] : state.shards()) {
    for (const slot_range range : shard.slots) index.owners[range.last] = {range.first, &id};
    if (shard.move) index.transfers.emplace(shard.move->request, &id);
    if (shard.handover) index.transfers.emplace(shard.handover->request, &id);
  }
  for (const auto& [name, request] : state.requests()) {
    if (request.may_remove_shard() && !request.ended()) index.leaving.insert(request.shard);
  }
  return index;
}

}  // namespace

void review_requests(review& r, outbox& out, sightings& endings) {
  std::erase_if(endings, [&](const auto& e) { return !r.state.requests().contains(e.first); });
  std::optional<request_index> index;
  for (const auto& [name, request] : r.state.requests()) {
    if (!request.readable) continue;
    if (!request.ended()) {
      if (!index) index = index_requests(r.state);
      request_review(r, out, *index, name, request).step();
    } else if (r.waited(endings.emplace(name, r.now).first->second, kept_after_ending)) {
      const std::string key = keys::of(keys::requests, name);
      out.take({{{etcd::modified_at(key, request.modified)}, {etcd::erase(key)}}});
    }
  }
}

void request_review::step() {
  if (clear_transfers()) return;
  // Only once its transfers are gone, so that nothing of it takes effect afterwards.
  if (old_.cancel) return record(request_state::cancelled, "what it had already done remains");
  if (state_.settings() == nullptr && old_.kind != request_kind::create &&
      old_.kind != request_kind::add_node) {
    return fail("there is no cluster yet: create it first");
  }
  switch (old_.kind) {
    case request_kind::create:
    case request_kind::add_shards: return add_shards();
    case request_kind::add_node: return add_node();
    case request_kind::failover: return fail_over();
    case request_kind::move: return move();
    case request_kind::remove_node: return remove_node();
    case request_kind::remove_shard: return remove_shard();
  }
}

void request_review::submit(change made) {
  made.body.when.push_back(etcd::modified_at(keys::of(keys::requests, name_), old_.modified));
  if (!made.body.then.empty()) out_.take(std::move(made));
}

void request_review::record(request_state state, std::string note, change with) {
  next_.state = state;
  next_.note = std::move(note);
  if (next_ != old_) {
    with.body.then.push_back(etcd::put(keys::of(keys::requests, name_), encode(next_)));
  }
  if (next_.ended() || next_.failures != old_.failures) {
    with.alarming = state != request_state::done && state != request_state::cancelled;
    with.news = fmt::format("request {}: {}{}", proto::printable(name_, 64),
                            state == request_state::failed ? "failed: " : "", next_.note);
  }
  submit(std::move(with));
}

const stored<shard_record>* request_review::named_shard() {
  const auto* shard = find(state_.shards(), old_.shard);
  if (shard == nullptr) fail("there is no shard " + proto::printable(old_.shard, 64));
  return shard;
}

milliseconds request_review::pause_limit() const {
  return first_pause_limit * (1U << std::min(old_.failures, max_attempts));
}

/// Clears away one of this request's transfers that was aborted or is cancelled, if there is one.
bool request_review::clear_transfers() {
  const auto [first, last] = index_.transfers.equal_range(name_);
  for (auto transfer = first; transfer != last; ++transfer) {
    const std::string& id = *transfer->second;
    const stored<shard_record>& shard = *find(state_.shards(), id);
    shard_record next = shard.value();
    std::string problem;
    if (shard.move && shard.move->request == name_) {
      problem = state_.move_problem(shard);
      next.move.reset();
    } else {
      problem = proto::readable(shard.handover->problem);
      next.handover.reset();
    }
    if (!shard.readable || (problem.empty() && !old_.cancel)) continue;

    change made;
    made.put_shard(state_, id, next);
    if (old_.cancel) {
      record(old_.state, "cancelling", std::move(made));
    } else {
      const bool spent = ++next_.failures >= max_attempts;
      record(spent ? request_state::failed : request_state::running,
             fmt::format("attempt {} of {} was aborted: {}", next_.failures, max_attempts, problem),
             std::move(made));
    }
    return true;
  }
  return false;
}

void request_review::fail_over() {
  const auto* shard = named_shard();
  if (shard == nullptr) return;
  if (shard->primary == old_.node) {
    // Not before it leads, so that whoever asked can write to it at once.
    if (r_.is_settled(*shard)) record(request_state::done, brief(old_.node) + " is the primary");
    return;
  }
  if (shard->handover && shard->handover->request == name_) return;
  if (!r_.is_settled(*shard)) return wait("waiting for the shard to have a working primary");
  if (next_.node.empty()) next_.node = best_successor(state_, *shard);
  if (next_.node.empty()) return fail("the shard has no replica that is in sync");
  if (shard->replica(next_.node) == nullptr) {
    return fail(proto::printable(next_.node, 64) + " is not a replica in that shard");
  }
  if (!r_.is_live(next_.node)) return fail(brief(next_.node) + " is down");
  hand_over(old_.shard, *shard, next_.node);
}

void request_review::hand_over(const std::string& id, const stored<shard_record>& shard,
                               const std::string& to) {
  if (shard.handover) return wait("waiting for another planned failover of the shard");
  shard_record next = shard.value();
  next.handover = {.request = name_, .to = to, .pause_limit = pause_limit()};
  change made;
  made.put_shard(state_, id, next);
  record(request_state::running, "handing over to " + brief(to), std::move(made));
}

void request_review::move() {
  const auto* target = named_shard();
  if (target == nullptr) return;
  const slot_set left = without(old_.slots, target->slots);
  if (left.empty()) {
    if (!r_.is_settled(*target)) return;
    return record(request_state::done,
                  fmt::format("shard {} has the {} slots", brief(old_.shard), size_of(old_.slots)));
  }
  if (index_.leaving.contains(old_.shard)) return fail("the target shard is being removed");

  std::map<std::string, slot_set> by_source;
  std::size_t owned = 0;
  for (const slot_range range : left) {
    for (auto owner = index_.owners.lower_bound(range.first);
         owner != index_.owners.end() && owner->second.first <= range.last; ++owner) {
      const slot_range part{std::max(range.first, owner->second.first),
                            std::min(range.last, owner->first)};
      by_source[*owner->second.second].push_back(part);
      owned += part.size();
    }
  }
  if (owned < size_of(left)) return fail("some of the slots are in no shard");
  // The sources send side by side. Each write names the request, so one is started at a time.
  for (const auto& [from, slots] : by_source) {
    const stored<shard_record>& source = *find(state_.shards(), from);
    if (!source.move && !source.handover && r_.is_settled(source)) {
      return start_move(from, slots, old_.shard);
    }
  }
  if (!index_.transfers.contains(name_)) wait_for_shard(by_source.begin()->first);
}

void request_review::start_move(const std::string& from, const slot_set& slots,
                                const std::string& to) {
  const stored<shard_record>& target = *find(state_.shards(), to);
  if (target.handover || !r_.is_settled(target)) return wait_for_shard(to);
  const auto any = [&](node_health health) {
    return std::ranges::count(target.replicas, health, &replica_record::health) > 0;
  };
  // Or else the slots would have one copy for a while.
  if (any(node_health::loading) && !any(node_health::online)) {
    return wait("waiting for a replica of shard " + brief(to) + " to be in sync");
  }
  shard_record next = find(state_.shards(), from)->value();
  next.move = {.id = move_id{r_.fresh_number() * slot_count + to_index(slots.front().first)},
               .request = name_,
               .slots = slots,
               .to = to,
               .from_term = next.in_term,
               .to_term = target.in_term,
               .bytes_per_second = old_.bytes_per_second,
               .pause_limit = pause_limit()};
  change made;
  made.put_shard(state_, from, next);
  const std::string note =
      fmt::format("moving {} slots from shard {} to {}", size_of(slots), brief(from), brief(to));
  made.news = note;
  record(request_state::running, note, std::move(made));
}

}  // namespace slotwise::control
