// `slotwise cluster create`: makes a cluster out of the nodes that have found its etcd.
#include <algorithm>

#include <fmt/core.h>

#include "cluster/change_plan.hpp"

namespace slotwise::program {
namespace {

std::vector<std::string> unretired_live_nodes(const control::cluster_state& state) {
  std::vector<std::string> ids;
  for (const auto& [id, alive] : state.live()) {
    if (!is_retired(state, id)) ids.push_back(id);
  }
  return ids;
}

}  // namespace

exit_status run(const cluster_create_arguments& arguments) {
  cluster_change change(arguments);
  const named_cluster& cluster = change.cluster();
  const control::cluster_state& state = cluster.state();
  if (state.settings() != nullptr) {
    throw std::runtime_error(
        "there is already a cluster under this prefix in etcd: use add-node, or another prefix");
  }
  const auto ids =
      arguments.nodes.empty() ? unretired_live_nodes(state) : find_nodes(cluster, arguments.nodes);
  const std::size_t copies = arguments.replicas + 1;
  const std::size_t shards =
      arguments.shards != 0 ? arguments.shards : std::max<std::size_t>(ids.size() / copies, 1);
  if (ids.size() < shards * copies) {
    throw std::runtime_error(fmt::format(
        "{} with {} each would take {}, and there are {}: start more with this --meta, or lower "
        "--shards or --replicas",
        counted(shards, "shard"), counted(arguments.replicas, "replica"),
        counted(shards * copies, "node"), ids.size()));
  }
  std::vector<node_info> nodes;
  nodes.reserve(ids.size());
  for (const std::string& id : ids) nodes.push_back(state.info(id));

  control::request_record request{
      .kind = control::request_kind::create,
      .settings = {.replicas = static_cast<std::uint32_t>(arguments.replicas),
                   .lease = std::chrono::ceil<std::chrono::seconds>(arguments.lease),
                   .replace_after =
                       std::chrono::ceil<std::chrono::seconds>(arguments.replace_after)},
      .shards = control::plan_shards(state, std::move(nodes), shards, arguments.replicas),
      .force = arguments.force};
  for (const control::shard_plan& shard : request.shards) {
    // The one primary keeps its keys, which is how a lone server becomes a cluster.
    require_placeable(cluster, {shard.primary}, arguments.force || shards == 1);
    require_placeable(cluster, shard.replicas, arguments.force);
  }
  change_plan plan;
  plan.add_shards(cluster, std::move(request));
  const auto has_keys = [&](const std::string& id) { return holds_keys(state, id); };
  if (arguments.force && std::ranges::any_of(ids, has_keys)) {
    plan.warnings.emplace_back(
        "some nodes hold keys, and lose all but those that are in a primary's new slots");
  }
  if (const std::size_t left = ids.size() - (shards * copies); left != 0) {
    plan.steps.push_back(fmt::format("Keep {}.", counted(left, "spare")));
  }
  return change.carry_out(plan);
}

}  // namespace slotwise::program
