// Spreads copies over zones and hosts, and slots over shards.
#include "server/control/placement.hpp"

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

namespace slotwise::control {
namespace {

using copies = std::vector<node_info>;

std::ptrdiff_t in_zone(const copies& nodes, const std::string& zone) {
  return std::ranges::count(nodes, zone, &node_info::zone);
}

/// Nodes to choose from, by zone and host.
class node_pool {
public:
  explicit node_pool(copies nodes) {
    std::ranges::sort(nodes, {}, &node_info::endpoint);
    for (node_info& node : nodes) {
      zone& home = zones_[node.zone];
      ++home.size;
      home.hosts[node.endpoint.host].push_back(std::move(node));
    }
  }

  bool empty() const noexcept { return zones_.empty(); }

  bool adds_a_zone_to(const copies& shard) const {
    return std::ranges::any_of(zones_, [&](const auto& z) { return in_zone(shard, z.first) == 0; });
  }

  /// The node farthest from `shard`. Of equals, one from where most are left: so the last shards
  /// still have a choice.
  node_info take_for(const copies& shard) {
    const auto apart = [&](const auto& z) {
      return std::pair(in_zone(shard, z.first), -z.second.size);
    };
    return take(std::ranges::min_element(zones_, {}, apart), shard);
  }

  /// `count` nodes, from each zone in turn, beginning with those lowest in `load`.
  copies take_evenly(std::size_t count, const zone_counts& load) {
    copies taken;
    std::map<std::string, std::size_t> turns;
    const auto due = [&](const auto& z) {
      const auto known = load.find(z.first);
      return std::pair(turns[z.first], known == load.end() ? 0 : known->second);
    };
    while (taken.size() < count && !empty()) {
      taken.push_back(take(std::ranges::min_element(zones_, {}, due), {}));
      ++turns[taken.back().zone];
    }
    return taken;
  }

private:
  struct zone {
    std::ptrdiff_t size = 0;
    std::map<std::string, std::deque<node_info>> hosts;
  };

  node_info take(std::map<std::string, zone>::iterator from, const copies& shard) {
    auto& hosts = from->second.hosts;
    const auto host = std::ranges::min_element(hosts, {}, [&](const auto& h) {
      const auto there = [&](const node_info& node) { return node.endpoint.host == h.first; };
      return std::pair(std::ranges::count_if(shard, there), -std::ssize(h.second));
    });
    node_info node = std::move(host->second.front());
    host->second.pop_front();
    if (host->second.empty()) hosts.erase(host);
    if (--from->second.size == 0) zones_.erase(from);
    return node;
  }

  std::map<std::string, zone> zones_;
};

void note_risk(const cluster_state& state, const std::string& shard,
               const std::vector<std::string>& nodes, std::vector<zone_risk>& risks) {
  std::set<std::string> zones;
  for (const std::string& node : nodes) zones.insert(state.info(node).zone);
  if (zones.size() == 1) risks.push_back({shard, *zones.begin()});
}

}  // namespace

bool is_settling(const cluster_state& state, std::string_view node) {
  if (find(state.live(), node) == nullptr || !state.shard_of(node).empty()) return false;
  const auto* report = state.current_report(node);
  if (report != nullptr && report->failed) return false;
  // A report from before its standing last changed may be of a copy that is gone.
  return report == nullptr || !report->at || !report->shard.empty() ||
         report->as_of != revision_of(find(state.standings(), node));
}

std::string placement_problem(const cluster_state& state, std::string_view node,
                              bool keys_may_stay_or_go) {
  const auto* record = find(state.nodes(), node);
  if (record == nullptr || !record->readable) {
    return "it is not known: start it with this cluster's --meta";
  }
  const auto* mark = find(state.standings(), node);
  if (!state.shard_of(node).empty()) return "it is already in a shard";
  if (find(state.live(), node) == nullptr) return "it is down: start it";
  if (mark != nullptr && mark->is == standing::retired) return "it was removed: add it again first";
  if (mark != nullptr && mark->is == standing::placed) {
    return "it belongs to a shard whose key is missing or cannot be read: restore that key";
  }
  if (is_settling(state, node)) return "it is still starting";
  const auto* report = state.current_report(node);
  if (report->failed) return "its store has failed: see its log";
  if (report->stopping) return "it is shutting down";
  if (report->has_keys && mark == nullptr && !keys_may_stay_or_go) {
    return "it holds keys that would be lost: empty it, or give them up with --force";
  }
  return {};
}

std::vector<node_info> usable_spares(const cluster_state& state) {
  copies spares;
  for (const auto& [id, alive] : state.live()) {
    if (state.shard_of(id).empty() && placement_problem(state, id).empty()) {
      spares.push_back(state.info(id));
    }
  }
  return spares;
}

zone_counts primaries_by_zone(const cluster_state& state) {
  zone_counts counts;
  for (const auto& [id, shard] : state.shards()) {
    if (const auto* node = find(state.nodes(), shard.primary)) ++counts[node->zone];
  }
  return counts;
}

std::vector<shard_plan> plan_shards(const cluster_state& state, std::vector<node_info> nodes,
                                    std::size_t count, std::size_t replicas) {
  if (nodes.size() < count) return {};
  zone_counts led_in_zone = primaries_by_zone(state);
  zone_counts led_on_host;
  const copies chosen =
      node_pool(std::move(nodes)).take_evenly(count * (replicas + 1), led_in_zone);
  zone_counts chances;
  for (const node_info& node : chosen) ++chances[node.zone];
  node_pool pool(chosen);

  std::vector<shard_plan> plans(count);
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t size = chosen.size() / count + (index < chosen.size() % count ? 1 : 0);
    copies shard;
    while (shard.size() < size) shard.push_back(pool.take_for(shard));
    // A node that was cut off in a full sync holds part of something, and cannot lead.
    const auto primary = std::ranges::min_element(shard, {}, [&](const node_info& node) {
      const auto* report = state.current_report(node.id.text);
      return std::tuple(report != nullptr && report->copy == copy_state::filling,
                        count != 1 || report == nullptr || !report->has_keys,
                        led_in_zone[node.zone], led_on_host[node.endpoint.host],
                        chances[node.zone]);
    });
    ++led_in_zone[primary->zone];
    ++led_on_host[primary->endpoint.host];

    shard_plan& plan = plans[index];
    plan.primary = primary->id.text;
    plan.id = server::derived_id("shard of " + plan.primary + " at " +
                                 std::to_string(static_cast<std::int64_t>(state.revision())));
    for (const node_info& node : shard) {
      --chances[node.zone];
      if (node.id.text != plan.primary) plan.replicas.push_back(node.id.text);
    }
    const std::size_t first = index * slot_count / count;
    const std::size_t end = (index + 1) * slot_count / count;
    if (state.shards().empty() && end > first) {
      plan.slots = {{static_cast<hash_slot>(first), static_cast<hash_slot>(end - 1)}};
    }
  }
  return plans;
}

std::vector<assignment> assign_spares(const cluster_state& state, std::vector<node_info> spares,
                                      const std::set<std::string>& gone,
                                      const std::set<std::string>& excepted) {
  if (state.settings() == nullptr || spares.empty()) return {};
  struct need {
    assignment filled;
    copies has;
  };
  std::map<std::size_t, std::vector<need>> by_copies;
  for (const auto& [id, shard] : state.shards()) {
    if (excepted.contains(id)) continue;
    need lack{.filled{.shard = id}, .has{state.info(shard.primary)}};
    for (const replica_record& replica : shard.replicas) {
      if (gone.contains(replica.id)) {
        lack.filled.replaces = replica.id;
      } else {
        lack.has.push_back(state.info(replica.id));
      }
    }
    const std::size_t size = lack.has.size();
    if (size <= state.settings()->replicas) by_copies[size].push_back(std::move(lack));
  }

  node_pool pool(std::move(spares));
  std::vector<assignment> made;
  for (auto& [size, needs] : by_copies) {
    for (const bool for_a_new_zone : {true, false}) {
      for (need& lack : needs) {
        if (pool.empty() || !lack.filled.node.empty()) continue;
        if (for_a_new_zone && !pool.adds_a_zone_to(lack.has)) continue;
        lack.filled.node = pool.take_for(lack.has).id.text;
        made.push_back(lack.filled);
      }
    }
  }
  return made;
}

std::string best_successor(const cluster_state& state, const shard_record& shard) {
  zone_counts load = primaries_by_zone(state);
  std::string best;
  for (const replica_record& replica : shard.replicas) {
    const auto* report = state.current_report(replica.id);
    if (report == nullptr || !report->in_sync || !report->hears_primary || report->stopping) {
      continue;
    }
    if (best.empty() || load[state.info(replica.id).zone] < load[state.info(best).zone]) {
      best = replica.id;
    }
  }
  return best;
}

std::map<std::string, slot_set> plan_drain(const cluster_state& state, std::string_view shard,
                                           const std::set<std::string>& excepted) {
  const auto* leaving = find(state.shards(), shard);
  std::vector<std::pair<std::size_t, std::string>> takers;
  for (const auto& [id, other] : state.shards()) {
    if (id != shard && !excepted.contains(id)) takers.emplace_back(size_of(other.slots), id);
  }
  if (leaving == nullptr || takers.empty()) return {};
  std::ranges::sort(takers);

  // Those that are below the level to which all the slots together would fill them.
  slot_set left = leaving->slots;
  std::size_t total = size_of(left);
  std::size_t count = 0;
  while (count < takers.size() && takers[count].first * count <= total) {
    total += takers[count++].first;
  }
  std::map<std::string, slot_set> plan;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t level = total / count + (index < total % count ? 1 : 0);
    slot_set share = first_slots(left, level - takers[index].first);
    left = without(left, share);
    if (!share.empty()) plan[takers[index].second] = std::move(share);
  }
  return plan;
}

std::vector<zone_risk> zone_risks(const cluster_state& state) {
  std::vector<zone_risk> risks;
  for (const auto& [id, shard] : state.shards()) {
    std::vector<std::string> online;
    if (shard.primary_health == node_health::online) online.push_back(shard.primary);
    for (const replica_record& replica : shard.replicas) {
      if (replica.health == node_health::online) online.push_back(replica.id);
    }
    note_risk(state, id, online, risks);
  }
  return risks;
}

std::vector<zone_risk> zone_risks(const cluster_state& state,
                                  const std::vector<shard_plan>& plans) {
  std::vector<zone_risk> risks;
  for (const shard_plan& plan : plans) note_risk(state, plan.id, plan.members(), risks);
  return risks;
}

}  // namespace slotwise::control
