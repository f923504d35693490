// `slotwise cluster remove-node`: takes nodes out of use, after their work has gone to others.
#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cluster/change_plan.hpp"
#include "server/control/placement.hpp"

namespace slotwise::program {
namespace {

class removal {
public:
  removal(const named_cluster& cluster, const cluster_remove_node_arguments& arguments)
      : cluster_(cluster), arguments_(arguments) {
    for (const std::string& name : arguments.nodes) nodes_.insert(node_named(name));
    if (!arguments.shard.empty()) {
      const auto members = members_of(cluster.shard(shard_named(arguments.shard)));
      nodes_.insert(members.begin(), members.end());
    }
    for (const auto& [id, shard] : cluster.state().shards()) {
      const auto leaves = [&](const std::string& node) { return nodes_.contains(node); };
      if (std::ranges::all_of(members_of(shard), leaves) && !gives_up(shard)) drained_.insert(id);
    }
  }

  /// Spares and replicas go first, so that nothing is handed to a node that is leaving. But a
  /// shard that goes keeps all its copies until its slots have left, or have a new primary.
  change_plan plan() {
    std::vector<control::request_record> first;
    std::vector<control::request_record> last;
    for (const std::string& node : nodes_) {
      const std::string home(cluster_.state().shard_of(node));
      if (drained_.contains(home) || (!home.empty() && cluster_.shard(home).primary == node)) {
        continue;
      }
      plan_.steps.push_back(fmt::format(
          "Retire {}, {}.", cluster_.node_and_zone(node),
          home.empty() ? "which is in no shard" : "a replica in " + cluster_.shard_name(home)));
      const bool may_be_needed = !home.empty() && nodes_.contains(cluster_.shard(home).primary) &&
                                 gives_up(cluster_.shard(home));
      (may_be_needed ? last : first).push_back(retirement_of(node));
    }
    if (!first.empty()) plan_.stages.push_back(std::move(first));

    std::vector<control::request_record> second;
    for (const std::string& id : cluster_.shard_ids()) {
      if (drained_.contains(id)) {
        second.push_back(drain(id));
        continue;
      }
      if (nodes_.contains(cluster_.shard(id).primary)) second.push_back(depose(id));
      warn_of_what_is_left(id);
    }
    if (!second.empty()) plan_.stages.push_back(std::move(second));
    if (!last.empty()) plan_.stages.push_back(std::move(last));
    plan_.afterwards =
        nodes_.size() == 1 ? "The node may be stopped." : "The nodes may be stopped.";
    return plan_;
  }

private:
  /// An address that has passed from a dead member to another node could mean either.
  std::string node_named(const std::string& name) const {
    std::string id = cluster_.find_node(name);
    for (const auto& [other, node] : cluster_.state().nodes()) {
      if (other == id || node.endpoint != address::parse(name)) continue;
      if (cluster_.state().shard_of(other).empty()) continue;
      throw std::runtime_error(fmt::format(
          "{} is the address of {}, and also of {} in {}: name one by its id", name, short_id(id),
          short_id(other), cluster_.shard_name(std::string(cluster_.state().shard_of(other)))));
    }
    return id;
  }

  /// Not by its number, or else the same command given twice would remove two shards.
  std::string shard_named(const std::string& name) const {
    std::string id = cluster_.find_shard(name);
    if (is_start_of_id(name)) return id;
    throw usage_error(fmt::format(
        "shards are renumbered when one is removed, so name it by its id: {} is now --shard {}",
        cluster_.shard_name(id), short_id(id)));
  }

  bool has_successor(const control::shard_record& shard, bool in_sync) const {
    return std::ranges::any_of(shard.replicas, [&](const control::replica_record& replica) {
      return !nodes_.contains(replica.id) && cluster_.state().live().contains(replica.id) &&
             (!in_sync || replica.health == control::node_health::online);
    });
  }

  bool has_spare() const {
    return std::ranges::any_of(
        control::usable_spares(cluster_.state()),
        [&](const node_info& spare) { return !nodes_.contains(spare.id.text); });
  }

  bool gives_up(const control::shard_record& shard) const {
    return arguments_.force && !cluster_.state().live().contains(shard.primary);
  }

  control::request_record retirement_of(const std::string& node) const {
    return {.kind = control::request_kind::remove_node,
            .node = node,
            .bytes_per_second = arguments_.bytes_per_second,
            .force = arguments_.force};
  }

  control::request_record drain(const std::string& id) {
    const control::shard_record& shard = cluster_.shard(id);
    const std::string name = cluster_.shard_name(id);
    const auto shares = control::plan_drain(cluster_.state(), id, drained_);
    if (shares.empty() && !shard.slots.empty()) {
      throw std::runtime_error(fmt::format("no shard would be left to take the slots of {}", name));
    }
    if (!cluster_.state().live().contains(shard.primary) && !shard.slots.empty()) {
      throw std::runtime_error(
          fmt::format("{} is down, so the slots of {} cannot be moved: start it, or give up its "
                      "keys with --force",
                      cluster_.node_name(shard.primary), name));
    }
    for (const auto& [taker, slots] : shares) {
      plan_.steps.push_back(fmt::format("Move {} from {} to {}: {}.",
                                        counted(control::size_of(slots), "slot"), name,
                                        cluster_.shard_name(taker), slots_in_brief(slots)));
    }
    std::string step = fmt::format("Remove {}, and retire", name);
    for (const std::string& node : members_of(shard)) step += ' ' + cluster_.node_name(node) + ',';
    step.back() = '.';
    plan_.steps.push_back(std::move(step));
    return {.kind = control::request_kind::remove_shard,
            .shard = id,
            .bytes_per_second = arguments_.bytes_per_second,
            .retire = true};
  }

  control::request_record depose(const std::string& id) {
    const control::shard_record& shard = cluster_.shard(id);
    const std::string node = cluster_.node_and_zone(shard.primary);
    if (gives_up(shard)) {
      if (!has_successor(shard, false) && !has_spare()) {
        throw std::runtime_error(fmt::format(
            "no node could take over {}: start one with this --meta", cluster_.shard_name(id)));
      }
      plan_.steps.push_back(fmt::format("Replace {}, which is down, and retire it.", node));
      plan_.warnings.push_back(
          fmt::format("{} loses its keys, unless a replica has them", cluster_.shard_name(id)));
    } else {
      if (!has_successor(shard, true)) {
        throw std::runtime_error(
            fmt::format("{} would have no replica in sync to hand over to: start or add one",
                        cluster_.shard_name(id)));
      }
      plan_.steps.push_back(fmt::format("Hand {} over to a replica that is in sync, and retire {}.",
                                        cluster_.shard_name(id), node));
    }
    return retirement_of(shard.primary);
  }

  void warn_of_what_is_left(const std::string& id) {
    std::vector<std::string> left = members_of(cluster_.shard(id));
    const auto leaves = [&](const std::string& node) { return nodes_.contains(node); };
    if (std::erase_if(left, leaves) == 0 || left.empty()) return;
    if (left.size() > cluster_.state().settings()->replicas) return;
    plan_.warnings.push_back(fmt::format("{} is left with {}, until it is given a spare",
                                         cluster_.shard_name(id),
                                         counted(left.size() - 1, "replica")));
  }

  const named_cluster& cluster_;
  const cluster_remove_node_arguments& arguments_;
  std::set<std::string> nodes_;
  std::set<std::string> drained_;
  change_plan plan_;
};

}  // namespace

exit_status run(const cluster_remove_node_arguments& arguments) {
  if (arguments.nodes.empty() && arguments.shard.empty()) {
    throw usage_error("name the nodes to remove, or a whole --shard");
  }
  cluster_change change(arguments);
  change.cluster().require_created();
  return change.carry_out(removal(change.cluster(), arguments).plan());
}

}  // namespace slotwise::program
