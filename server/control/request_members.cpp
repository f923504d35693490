// The requests that add and remove shards and nodes.
#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "server/control/placement.hpp"
#include "server/control/request_review.hpp"
#include "server/control/staffing.hpp"

namespace slotwise::control {
namespace {

/// A term above any that the node's copy has seen.
term term_after(const cluster_state& state, const std::string& node) {
  return next_after(state.current_report(node)->at->in_term);
}

}  // namespace

std::string request_review::plans_problem() const {
  const bool creates = old_.kind == request_kind::create;
  if (creates && state_.settings() != nullptr) return "the cluster already exists";
  if (creates && !decode<cluster_settings>(encode(old_.settings))) {
    return fmt::format("a lease must be from {} to {} s, and a shard may have up to {} replicas",
                       min_lease.count(), max_lease.count(), max_replicas);
  }
  if (old_.shards.empty()) return "it names no shard";
  std::set<std::string> shards;
  std::set<std::string> nodes;
  std::vector<slot_range> slots;
  for (const shard_plan& plan : old_.shards) {
    if (!server::is_id(plan.id)) return fmt::format("a shard's id {}", server::id_rule);
    if (!shards.insert(plan.id).second || state_.shards().contains(plan.id)) {
      return "there is already a shard " + plan.id;
    }
    if (plan.replicas.size() > max_replicas) {
      return fmt::format("a shard may have up to {} replicas", max_replicas);
    }
    for (const std::string& node : plan.members()) {
      if (!nodes.insert(node).second) {
        return "it names twice the node " + proto::printable(node, 64);
      }
    }
    slots.insert(slots.end(), plan.slots.begin(), plan.slots.end());
  }
  if (!creates) return slots.empty() ? "" : "a shard is added without slots: move some to it after";
  const bool once_each = size_of(slots) == slot_count && size_of(joined(slots)) == slot_count;
  return once_each ? "" : "every slot must be in exactly one shard";
}

bool request_review::keeps_its_keys(const std::string& node) const {
  return old_.kind == request_kind::create && old_.shards.size() == 1 &&
         old_.shards.front().primary == node;
}

/// If not, the request fails. It waits for a node that is starting, or, once half done, is down.
bool request_review::may_place(const std::string& node, bool keys_may_stay_or_go) {
  const std::string problem = placement_problem(state_, node, keys_may_stay_or_go);
  if (problem.empty()) return true;
  const node_info info = state_.info(node);
  const std::string text = fmt::format(
      "node {}: {}",
      info.endpoint.host.empty() ? proto::printable(node, 64) : info.endpoint.to_string(), problem);
  const bool may_return = old_.state == request_state::running && !r_.is_live(node);
  if (may_return || is_settling(state_, node)) {
    wait("waiting for " + text);
  } else {
    fail(text);
  }
  return false;
}

void request_review::add_shards() {
  const bool begun = old_.state == request_state::running;
  if (const std::string problem = begun ? "" : plans_problem(); !problem.empty()) {
    return fail(problem);
  }
  bool settled = true;
  for (const shard_plan& plan : old_.shards) {
    const auto* shard = find(state_.shards(), plan.id);
    settled = settled && shard != nullptr && r_.is_settled(*shard);
    if (shard != nullptr || out_.is_busy(keys::of(keys::shards, plan.id))) continue;
    for (const std::string& node : plan.members()) {
      if (!may_place(node, old_.force || keeps_its_keys(node))) return;
    }
    if (state_.current_report(plan.primary)->copy == copy_state::filling) {
      return fail(brief(plan.primary) + " holds half a copy: empty it, or make it a replica");
    }
    if (begun) add_shard(plan);
  }
  if (settled) {
    return record(request_state::done, fmt::format("added {} shard(s)", old_.shards.size()));
  }
  if (begun) return;
  change made;
  if (old_.kind == request_kind::create) {
    made.put(std::string(keys::settings), state_.settings(), old_.settings);
  }
  record(request_state::running, "waiting for the primaries to lead", std::move(made));
}

void request_review::add_shard(const shard_plan& plan) {
  shard_record shard{.in_term = term_after(state_, plan.primary),
                     .slots = plan.slots,
                     .primary = plan.primary,
                     .primary_run = state_.current_report(plan.primary)->run,
                     .primary_was_spare = true};
  change made{.news = fmt::format("shard {}: added, with the primary {}", brief(plan.id),
                                  brief(plan.primary))};
  made.put_standing(state_, plan.primary, standing::placed);
  made.require_same_run(state_, plan.primary);
  for (const std::string& node : plan.replicas) {
    shard.in_term = std::max(shard.in_term, term_after(state_, node));
    add_replica(state_, made, shard, node);
  }
  made.put_shard(state_, plan.id, shard);
  submit(std::move(made));
}

void request_review::add_node() {
  const std::string& node = old_.node;
  const std::string_view home = state_.shard_of(node);
  if (!home.empty() && (old_.shard.empty() || old_.shard == home)) {
    return record(request_state::done, fmt::format("{} is in shard {}", brief(node), brief(home)));
  }
  const auto* mark = find(state_.standings(), node);
  const bool frees = mark != nullptr ? mark->is == standing::retired : old_.force;
  if (frees && state_.nodes().contains(node)) {
    change made;
    made.put_standing(state_, node, standing::freed);
    return submit(std::move(made));
  }
  if (!may_place(node, false)) return;
  if (old_.shard.empty()) return record(request_state::done, brief(node) + " is a spare");

  const auto* shard = named_shard();
  if (shard == nullptr) return;
  if (shard->replicas.size() >= max_replicas) {
    return fail(fmt::format("a shard may have up to {} replicas", max_replicas));
  }
  if (!r_.is_settled(*shard)) return wait("waiting for the shard to have a working primary");
  shard_record next = shard->value();
  change made;
  add_replica(state_, made, next, node);
  made.put_shard(state_, old_.shard, next);
  record(request_state::done,
         fmt::format("{} is a replica in shard {}", brief(node), brief(old_.shard)),
         std::move(made));
}

void request_review::remove_node() {
  const std::string& node = old_.node;
  const std::string id(state_.shard_of(node));
  const auto* shard = find(state_.shards(), id);
  change made;
  if (shard == nullptr) {
    if (!state_.nodes().contains(node)) {
      return fail("there is no node " + proto::printable(node, 64));
    }
    made.put_standing(state_, node, standing::retired);
  } else if (!shard->readable) {
    return wait("waiting for the shard's key to be readable");
  } else if (shard->primary != node) {
    if (!r_.is_settled(*shard) && !old_.force) {
      return wait("waiting for the shard to have a working primary: this may be its best copy");
    }
    shard_record next = shard->value();
    remove_replica(state_, made, next, node, standing::retired);
    made.put_shard(state_, id, next);
  } else if (old_.force && r_.absent_for(node, state_.lease())) {
    return replace_dead_primary(id, *shard);
  } else if (!r_.is_settled(*shard)) {
    if (r_.is_live(node)) return;
    return wait("waiting for a failover, or for the node to return: --force gives up its keys");
  } else if (shard->replicas.empty() && old_.shard != id) {
    next_.shard = id;
    return record(request_state::running, "removing its shard, which has no other node");
  } else if (old_.shard == id) {
    return remove_shard();
  } else {
    if (shard->handover && shard->handover->request == name_) return;
    const std::string successor = best_successor(state_, *shard);
    if (successor.empty()) return wait("waiting for a replica to be in sync, to hand over to");
    return hand_over(id, *shard, successor);
  }
  record(request_state::done, brief(node) + " is retired, and may be stopped", std::move(made));
}

/// Nothing can fence a primary that has no replica's promise to lose. The operator vouches for it.
void request_review::replace_dead_primary(const std::string& id,
                                          const stored<shard_record>& shard) {
  for (const replica_record& replica : shard.replicas) {
    const auto* report = state_.current_report(replica.id);
    if (report != nullptr && report->holds_a_copy() && !replica.came_with) {
      // One that has failed is known to lack writes, and is not promoted unless it is excused.
      shard_record next = shard.value();
      for (replica_record& each : next.replicas) {
        if (each.id == replica.id && each.health == node_health::failed) {
          each.health = node_health::loading;
        }
      }
      change made;
      if (next != shard) made.put_shard(state_, id, next);
      return record(next_.state, "waiting for a replica to be promoted", std::move(made));
    }
  }
  std::string heir;
  const auto consider = [&](const std::string& node) {
    const auto* report = state_.current_report(node);
    if (report == nullptr || report->failed || report->copy == copy_state::filling) return;
    if (heir.empty() || state_.info(node).endpoint == state_.info(old_.node).endpoint) heir = node;
  };
  for (const replica_record& replica : shard.replicas) consider(replica.id);
  for (const node_info& spare : usable_spares(state_)) consider(spare.id.text);
  if (heir.empty()) return wait("waiting for a spare to take over the shard's slots: start a node");

  const report_record& report = *state_.current_report(heir);
  shard_record next = shard.value();
  if (report.at) next.in_term = std::max(next.in_term, report.at->in_term);
  next.promote(heir, report.run, node_health::failed);
  next.primary_was_spare = true;
  change made;
  remove_replica(state_, made, next, old_.node, standing::retired);
  made.put_standing(state_, heir, standing::placed);
  made.require_same_run(state_, heir);
  made.require_same_run(state_, old_.node);
  made.put_shard(state_, id, next);
  record(request_state::done,
         fmt::format("{} is retired, and {} leads shard {} without its keys", brief(old_.node),
                     brief(heir), brief(id)),
         std::move(made));
}

void request_review::remove_shard() {
  const auto* shard = named_shard();
  if (shard == nullptr || index_.transfers.contains(name_)) return;
  if (!shard->readable) return wait("waiting for the shard's key to be readable");
  if (!shard->slots.empty()) {
    const auto plan = plan_drain(state_, old_.shard, index_.leaving);
    if (plan.empty()) return fail("there is no other shard to take its slots: add one first");
    if (shard->move || shard->handover || !r_.is_settled(*shard)) return wait_for_shard(old_.shard);
    return start_move(old_.shard, plan.begin()->second, plan.begin()->first);
  }

  const std::string key = keys::of(keys::shards, old_.shard);
  change made{{{etcd::modified_at(key, shard->modified)}, {etcd::erase(key)}}};
  const auto release = [&](const std::string& node) {
    const bool retires = old_.retire || node == old_.node;
    made.put_standing(state_, node, retires ? standing::retired : standing::freed);
  };
  release(shard->primary);
  for (const replica_record& replica : shard->replicas) release(replica.id);
  record(request_state::done, "removed shard " + brief(old_.shard), std::move(made));
}

}  // namespace slotwise::control
