// Keeps shards at their number of replicas.
#include "server/control/staffing.hpp"

#include <fmt/core.h>

#include "server/control/placement.hpp"

namespace slotwise::control {
namespace {

/// What open requests have spoken for.
struct reservations {
  std::set<std::string> nodes;
  std::set<std::string> shards;
};

reservations reserved_by_requests(const cluster_state& state) {
  reservations held;
  for (const auto& [name, request] : state.requests()) {
    if (request.ended()) continue;
    if (request.may_remove_shard()) held.shards.insert(request.shard);
    if (request.kind != request_kind::add_node || !request.shard.empty()) {
      held.nodes.insert(request.node);
    }
    for (const shard_plan& plan : request.shards) {
      for (const std::string& node : plan.members()) held.nodes.insert(node);
    }
  }
  return held;
}

change drop_superseded(const cluster_state& state, const std::string& id, shard_record shard,
                       const std::string& node) {
  change made{.news = fmt::format("shard {}: dropped {}, whose address another node now has",
                                  brief(id), brief(node))};
  remove_replica(state, made, shard, node, standing::retired);
  made.require_same_run(state, node);
  made.put_shard(state, id, shard);
  return made;
}

void forget_retired(review& r, outbox& out) {
  for (const auto& [node, mark] : r.state.standings()) {
    if (mark.is != standing::retired || !r.absent_for(node, r.state.settings()->replace_after)) {
      continue;
    }
    change made{{{etcd::modified_at(keys::of(keys::standings, node), mark.modified)}}};
    made.require_same_run(r.state, node);
    for (const auto family : {keys::nodes, keys::standings, keys::reports, keys::pledges}) {
      made.body.then.push_back(etcd::erase(keys::of(family, node)));
    }
    out.take(std::move(made));
  }
}

}  // namespace

void add_replica(const cluster_state& state, change& made, shard_record& shard,
                 const std::string& node) {
  shard.replicas.push_back({.id = node, .came_with = state.current_report(node)->at});
  made.put_standing(state, node, standing::placed);
  made.require_same_run(state, node);
}

void remove_replica(const cluster_state& state, change& made, shard_record& shard,
                    const std::string& node, standing becomes) {
  std::erase_if(shard.replicas, [&](const replica_record& replica) { return replica.id == node; });
  made.put_standing(state, node, becomes);
}

void review_staffing(review& r, outbox& out) {
  if (r.state.settings() == nullptr) return;
  forget_retired(r, out);

  reservations held = reserved_by_requests(r.state);
  std::set<std::string> gone;
  for (const auto& [id, shard] : r.state.shards()) {
    // Beside a primary that is in trouble, a dead replica may be the best copy.
    if (!r.is_settled(shard)) {
      held.shards.insert(id);
      continue;
    }
    for (const replica_record& replica : shard.replicas) {
      const auto* report = r.state.current_report(replica.id);
      if (r.state.is_superseded(replica.id)) {
        out.take(drop_superseded(r.state, id, shard, replica.id));
      }
      if ((report != nullptr && report->failed) ||
          r.absent_for(replica.id, r.state.settings()->replace_after)) {
        gone.insert(replica.id);
      }
    }
  }

  std::vector<node_info> spares = usable_spares(r.state);
  std::erase_if(spares, [&](const node_info& node) { return held.nodes.contains(node.id.text); });
  for (const assignment& given : assign_spares(r.state, std::move(spares), gone, held.shards)) {
    shard_record next = find(r.state.shards(), given.shard)->value();
    change made{.news = fmt::format("shard {}: the spare {} is now a replica", brief(given.shard),
                                    brief(given.node))};
    if (!given.replaces.empty()) {
      remove_replica(r.state, made, next, given.replaces, standing::freed);
      made.news += ", in place of " + brief(given.replaces);
    }
    add_replica(r.state, made, next, given.node);
    made.put_shard(r.state, given.shard, next);
    out.take(std::move(made));
  }
}

}  // namespace slotwise::control
