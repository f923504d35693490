// An overview for programs.
#include <nlohmann/json.hpp>

#include "seconds.hpp"
#include "top/overview.hpp"

namespace slotwise::program::top {
namespace {

json with_traffic(json row, const std::optional<traffic>& load) {
  row["commands_per_second"] = load ? json(load->commands) : json();
  row["errors_per_second"] = load ? json(load->errors) : json();
  row["mean_seconds"] = json_or_null(load.value_or(traffic()).mean_seconds());
  return row;
}

json with_group(json row, const group_row& group) {
  row["nodes"] = group.nodes;
  row["answering"] = group.answering;
  row["primaries"] = group.primaries;
  row["worst_ping_seconds"] = json_or_null(group.worst_ping_seconds);
  return with_traffic(std::move(row), group.load);
}

json json_row(const node_row& node) {
  const auto known = [&](std::uint64_t figure) { return node.space ? json(figure) : json(); };
  const space_use space = node.space.value_or(space_use());
  return with_traffic({{"address", node.endpoint.to_string()},
                       {"shard", node.shard},
                       {"role", to_string(node.role)},
                       {"zone", json_or_null(node.zone)},
                       {"answers", node.answers},
                       {"trouble", json_or_null(node.trouble)},
                       {"ping_seconds", json_or_null(node.ping_seconds)},
                       {"used_bytes", known(space.used_bytes)},
                       {"limit_bytes", space.limit_bytes != 0 ? json(space.limit_bytes) : json()},
                       {"lag_bytes", node.lag ? json(node.lag->bytes) : json()},
                       {"lag_seconds", json_or_null(node.lag.value_or(replica_lag()).seconds)},
                       {"keys", known(node.keys)},
                       {"clients", known(node.clients)}},
                      node.load);
}

json json_row(const absent_node& node) {
  return {{"address", node.address}, {"id", node.id}, {"failed", node.failed}};
}

json json_row(const slot_load& load) {
  return {{"slot", to_index(load.slot)},
          {"shard", load.shard},
          {"cpu_percent", load.cpu_percent},
          {"network_bytes_per_second", load.network_bytes_per_second},
          {"keys", load.keys},
          {"bytes", load.bytes != 0 ? json(load.bytes) : json()}};
}

json json_row(const slow_row& entry) {
  return {{"command", entry.name},
          {"seconds", in_seconds(entry.took)},
          {"age_seconds", entry.age.count()},
          {"address", entry.address},
          {"slot", entry.slot ? json(to_index(*entry.slot)) : json()},
          {"client", entry.client_address},
          {"client_name", json_or_null(entry.client_name)},
          {"key", entry.key ? json_bytes(*entry.key) : json()}};
}

json json_rows(const auto& rows) {
  json list = json::array();
  for (const auto& row : rows) list.push_back(json_row(row));
  return list;
}

}  // namespace

json to_json(const overview& seen) {
  json shards = json::array();
  for (const group_row& shard : seen.shards) {
    shards.push_back(with_group({{"shard", shards.size()}}, shard));
  }
  json zones = json::array();
  for (const auto& [name, zone] : seen.zones) {
    zones.push_back(with_group({{"zone", json_or_null(name)}}, zone));
  }
  json gaps = json::array();
  for (const std::string& cause : seen.gaps) gaps.push_back(json::object({{"cause", cause}}));
  return {{"unix_seconds", in_seconds(seen.time.time_since_epoch())},
          {"total", with_group(json::object(), seen.total)},
          {"shards", std::move(shards)},
          {"zones", std::move(zones)},
          {"nodes", json_rows(seen.nodes)},
          {"absent", json_rows(seen.absent)},
          {"hot_slots", json_rows(seen.hot_slots)},
          {"slow_commands", json_rows(seen.slow_commands)},
          {"gaps", std::move(gaps)}};
}

}  // namespace slotwise::program::top
