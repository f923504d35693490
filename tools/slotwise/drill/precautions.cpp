// What is checked, and warned of, before a drill touches a cluster.
#include "drill/precautions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "this_machine.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {

void require_loopback(const std::vector<address>& seeds, const topology& map) {
  const auto check = [](const address& node) {
    if (is_loopback(node.host)) return;
    throw usage_error(fmt::format(
        "{} is not on loopback, and a drill can hurt everyone who uses the cluster: add --yes to "
        "go ahead",
        node.to_string()));
  };
  for (const address& seed : seeds) check(seed);
  for (const shard& each : map.shards()) {
    for (const node_info& node : members_of(each)) check(node.endpoint);
  }
}

std::string failover_warning(const plan& drill, drilled_cluster& cluster) {
  const auto has_replica = [&](std::size_t number) {
    return !drill.map.shards()[number].replicas.empty();
  };
  duration longest{};
  bool kills = false;
  for (const planned_step& each : drill.steps) {
    if (!find_fault(each.fault)->risks_failover || std::ranges::none_of(each.shards, has_replica)) {
      continue;
    }
    longest = std::max(longest, each.when.length());
    kills = kills || each.fault == "kill";
  }
  const auto rule = longest == duration::zero() ? std::nullopt : cluster.failover_rule();
  if (!rule) return "";
  if (kills) return "warning: killing a primary causes a failover, which can lose its last writes";
  const std::string limit =
      rule->value ? fmt::format("{} ({} here)", rule->name, format_duration(*rule->value))
                  : std::string(rule->name);
  return rule->value && longest >= *rule->value
             ? fmt::format("warning: this fault, which outlasts {}, can cause a failover", limit)
             : fmt::format("warning: a fault that outlasts {} can cause a failover", limit);
}

}  // namespace slotwise::program::drill
