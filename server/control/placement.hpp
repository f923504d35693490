// Which node goes where. Pure functions, so that a plan can be shown before it is carried out.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/control/cluster_state.hpp"
#include "server/control/slot_set.hpp"

namespace slotwise::control {

/// Why `node` cannot be put in a shard now, with the cure. Empty if it can. Unless
/// `keys_may_stay_or_go`, a node is refused if it holds keys that did not come from this cluster.
std::string placement_problem(const cluster_state& state, std::string_view node,
                              bool keys_may_stay_or_go = false);

/// Whether `node` is a live spare that has yet to say what it holds: a problem that will pass.
bool is_settling(const cluster_state& state, std::string_view node);

/// The nodes that have no `placement_problem`.
std::vector<node_info> usable_spares(const cluster_state& state);

/// How many primaries each zone has.
using zone_counts = std::map<std::string, std::size_t, std::less<>>;
zone_counts primaries_by_zone(const cluster_state& state);

/// `count` new shards of up to `replicas` replicas each, out of `nodes`: each shard's copies in
/// different zones (and hosts) as far as possible, and primaries spread evenly over the zones,
/// counting those that `state` has. If `state` has no shard, the slots are shared out evenly too.
/// Empty if there are fewer nodes than shards.
std::vector<shard_plan> plan_shards(const cluster_state& state, std::vector<node_info> nodes,
                                    std::size_t count, std::size_t replicas);

struct assignment {
  std::string node;
  std::string shard;
  std::string replaces;  ///< A replica that is gone, or empty.

  bool operator==(const assignment&) const = default;
};

/// Gives `spares` to the shards that lack replicas, those with the fewest copies first, and at most
/// one to each. Replicas in `gone` count as lacking. Shards in `excepted` get nothing.
std::vector<assignment> assign_spares(const cluster_state& state, std::vector<node_info> spares,
                                      const std::set<std::string>& gone = {},
                                      const std::set<std::string>& excepted = {});

/// The live replica in sync that should take over in a planned failover. Empty if there is none.
std::string best_successor(const cluster_state& state, const shard_record& shard);

/// Where the slots of `shard` go if it is removed, by shard id: to those that have the fewest.
/// Shards in `excepted` get nothing.
std::map<std::string, slot_set> plan_drain(const cluster_state& state, std::string_view shard,
                                           const std::set<std::string>& excepted = {});

/// A shard that would be lost with one zone, which is empty for nodes that were given none.
struct zone_risk {
  std::string shard;
  std::string zone;

  bool operator==(const zone_risk&) const = default;
};

/// Counts only the copies that are online.
std::vector<zone_risk> zone_risks(const cluster_state& state);
std::vector<zone_risk> zone_risks(const cluster_state& state, const std::vector<shard_plan>& plans);

}  // namespace slotwise::control
