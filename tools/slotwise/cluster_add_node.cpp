// `slotwise cluster add-node`: puts running nodes to use as spares, replicas or a new shard.
#include <fmt/core.h>

#include "cluster/change_plan.hpp"

namespace slotwise::program {
namespace {

change_plan plan_new_shard(const named_cluster& cluster, const std::vector<std::string>& ids,
                           bool force) {
  const control::cluster_state& state = cluster.state();
  require_placeable(cluster, ids, force);
  std::vector<node_info> nodes =
      ids.empty() ? control::usable_spares(state) : std::vector<node_info>();
  for (const std::string& id : ids) nodes.push_back(state.info(id));
  const std::size_t usual = state.settings()->replicas;
  if (ids.empty() && nodes.size() <= usual) {
    throw std::runtime_error(
        fmt::format("a shard takes {}, and the cluster has {}: start more with this --meta, or "
                    "name those to use",
                    counted(usual + 1, "node"), counted(nodes.size(), "spare")));
  }
  const std::size_t replicas = ids.empty() ? usual : ids.size() - 1;
  change_plan plan{.afterwards = "The shard has no slots until `slotwise cluster rebalance`."};
  plan.add_shards(cluster, {.kind = control::request_kind::add_shards,
                            .shards = control::plan_shards(state, std::move(nodes), 1, replicas),
                            .force = force});
  return plan;
}

change_plan plan_additions(const named_cluster& cluster, const std::vector<std::string>& ids,
                           const std::string& shard, bool force) {
  change_plan plan;
  std::vector<control::request_record> requests;
  for (const std::string& id : ids) {
    const std::string name = cluster.node_and_zone(id);
    const std::string home(cluster.state().shard_of(id));
    if (!home.empty() && (shard.empty() || shard == home)) {
      plan.steps.push_back(fmt::format("{} is already in {}.", name, cluster.shard_name(home)));
      continue;
    }
    if (!is_retired(cluster.state(), id)) require_placeable(cluster, {id}, force);
    plan.steps.push_back(
        shard.empty() ? fmt::format("Make {} a spare, for any shard that lacks a replica.", name)
                      : fmt::format("Make {} a replica in {}.", name, cluster.shard_name(shard)));
    requests.push_back(
        {.kind = control::request_kind::add_node, .shard = shard, .node = id, .force = force});
  }
  if (!requests.empty()) plan.stages.push_back(std::move(requests));
  return plan;
}

}  // namespace

exit_status run(const cluster_add_node_arguments& arguments) {
  if (arguments.new_shard && !arguments.shard.empty()) {
    throw usage_error("give either --shard or --new-shard, not both");
  }
  if (arguments.nodes.empty() && !arguments.new_shard) {
    throw usage_error("name the nodes to add, or make a --new-shard out of spares");
  }
  cluster_change change(arguments);
  const named_cluster& cluster = change.cluster();
  cluster.require_created();
  const auto ids = find_nodes(cluster, arguments.nodes);
  const std::string shard = arguments.shard.empty() ? "" : cluster.find_shard(arguments.shard);
  change_plan plan = arguments.new_shard ? plan_new_shard(cluster, ids, arguments.force)
                                         : plan_additions(cluster, ids, shard, arguments.force);
  for (const std::string& id : ids) {
    if (!holds_keys(cluster.state(), id)) continue;
    plan.warnings.push_back(
        fmt::format("the keys that {} holds are given up", cluster.node_name(id)));
  }
  return change.carry_out(plan);
}

}  // namespace slotwise::program
