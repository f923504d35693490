// `slotwise cluster failover`: has a primary hand its shard to a replica, losing nothing.
#include <fmt/core.h>

#include "cluster/change_plan.hpp"

namespace slotwise::program {

exit_status run(const cluster_failover_arguments& arguments) {
  if (arguments.to.empty() && arguments.shard.empty()) {
    throw usage_error("name the --shard, or the replica to hand it --to");
  }
  cluster_change change(arguments);
  const named_cluster& cluster = change.cluster();
  const control::cluster_state& state = cluster.state();
  cluster.require_created();

  std::string successor = arguments.to.empty() ? "" : cluster.find_node(arguments.to);
  const std::string id = arguments.shard.empty() ? std::string(state.shard_of(successor))
                                                 : cluster.find_shard(arguments.shard);
  if (!successor.empty() && (id.empty() || state.shard_of(successor) != id)) {
    throw std::runtime_error(fmt::format("{} is not a replica in {}", cluster.node_name(successor),
                                         id.empty() ? "any shard" : cluster.shard_name(id)));
  }
  const control::shard_record& shard = cluster.shard(id);
  const std::string name = cluster.shard_name(id);
  if (successor == shard.primary) {
    return change.carry_out({.steps = {fmt::format("{} is already the primary of {}.",
                                                   cluster.node_name(successor), name)}});
  }
  if (!state.primary_is_live(shard)) {
    throw std::runtime_error(
        fmt::format("the primary of {} is down, and the controller replaces it if it can: see "
                    "`slotwise cluster status`",
                    name));
  }
  if (successor.empty()) successor = control::best_successor(state, shard);
  if (successor.empty()) throw std::runtime_error(name + " has no replica that is in sync");
  if (const auto* report = state.current_report(successor); report == nullptr || !report->in_sync) {
    throw std::runtime_error(cluster.node_name(successor) +
                             " is down or not in sync: wait for it, or choose another replica");
  }

  change_plan plan;
  plan.steps.push_back(fmt::format("Hand {} over from {} to {}.", name,
                                   cluster.node_and_zone(shard.primary),
                                   cluster.node_and_zone(successor)));
  plan.details = {{"from", cluster.json_address(shard.primary)},
                  {"to", cluster.json_address(successor)}};
  plan.stages.emplace_back().push_back(
      {.kind = control::request_kind::failover, .shard = id, .node = successor});
  return change.carry_out(plan);
}

}  // namespace slotwise::program
