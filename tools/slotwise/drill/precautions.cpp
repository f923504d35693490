// What is checked, and warned of, before a drill touches a cluster.
#include "drill/precautions.hpp"

#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "subcommands.hpp"
#include "this_machine.hpp"

namespace slotwise::program::drill {

void require_target(const topology& map, const settings& wanted) {
  const std::size_t shards = map.shards().size();
  if (shards < 2) {
    throw std::runtime_error(
        "a drill needs a cluster of at least two shards: one to slow, and one to watch");
  }
  if (wanted.shard >= shards) {
    throw usage_error(fmt::format("there is no shard {}: --shard takes 0 to {} on this cluster",
                                  wanted.shard, shards - 1));
  }
}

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
    check(each.primary.endpoint);
    for (const node_info& replica : each.replicas) check(replica.endpoint);
  }
}

std::string failover_warning(const settings& wanted, std::optional<duration> node_timeout) {
  const std::string limit =
      node_timeout ? fmt::format(" ({} here)", format_duration(*node_timeout)) : "";
  const bool outlasts = node_timeout && wanted.length >= *node_timeout;
  return fmt::format("warning: {} cluster-node-timeout{} can cause a failover",
                     outlasts ? "this fault, which outlasts" : "a fault that outlasts",
                     outlasts ? limit + "," : limit);
}

}  // namespace slotwise::program::drill
