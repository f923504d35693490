// Showing a cluster's shape, to people and as JSON.
#include "topology_output.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/route.hpp>

#include "server/control/slot_set.hpp"
#include "terminal.hpp"

namespace slotwise::program {
namespace {

// Such a server's slots mean nothing but for their number.
std::string describe_share(const shard& independent) {
  const auto slots = static_cast<double>(independent.slots.front().size());
  return fmt::format("{:.1f}%", 100 * slots / slot_count);
}

json json_node(const node_info& node) {
  return {{"address", node.endpoint.to_string()},
          {"id", json_or_null(node.id.text)},
          {"hostname", json_or_null(node.hostname)},
          {"zone", json_or_null(node.zone)}};
}

}  // namespace

void print_topology(const topology& map) {
  std::vector<std::vector<std::string>> rows{
      {"shard", "node", "role", "zone", map.independent() ? "keys" : "slots"}};
  for (std::size_t number = 0; const shard& each : map.shards()) {
    const auto add = [&](const node_info& node, node_role role, const std::string& slots) {
      rows.push_back({std::to_string(number), node.endpoint.to_string(),
                      std::string(to_string(role)), node.zone.empty() ? "-" : node.zone, slots});
    };
    add(each.primary, node_role::primary,
        map.independent() ? describe_share(each) : control::to_text(each.slots));
    for (const node_info& replica : each.replicas) add(replica, node_role::replica, "");
    ++number;
  }
  print_table(rows);
}

json json_topology(const topology& map) {
  json shards = json::array();
  for (const shard& each : map.shards()) {
    json replicas = json::array();
    for (const node_info& replica : each.replicas) replicas.push_back(json_node(replica));
    shards.push_back({{"shard", shards.size()},
                      {"slots", json_slots(each.slots)},
                      {"primary", json_node(each.primary)},
                      {"replicas", std::move(replicas)}});
  }
  return {{"clustered", map.clustered()},
          {"independent", map.independent()},
          {"covered_slots", map.covered_slots()},
          {"shards", std::move(shards)}};
}

}  // namespace slotwise::program
