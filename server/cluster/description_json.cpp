// Reads and writes a cluster's description as JSON.
#include <limits>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "server/cluster/description.hpp"
#include "server/cluster/json_document.hpp"

namespace slotwise::server {
namespace {

using json = nlohmann::ordered_json;

/// An optional field, which is empty or else passes `valid`.
std::string read_name(const located& entry, const std::string& field,
                      bool (*valid)(std::string_view), std::string_view rule) {
  const auto found = entry.find(field);
  std::string given = found ? found->text() : "";
  if (!given.empty() && !valid(given)) found->refuse(rule);
  return given;
}

slot_range read_range(const located& entry) {
  constexpr std::uint64_t last_slot = slot_count - 1;
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
  if (entry->is_number()) {
    first = last = entry.number(0, last_slot);
  } else if (entry->is_array() && entry->size() == 2) {
    first = entry.elements()[0].number(0, last_slot);
    last = entry.elements()[1].number(0, last_slot);
  } else if (entry->is_string()) {
    const std::string text = entry.text();
    const auto dash = text.find('-');
    first = proto::parse_number<std::uint64_t>(text.substr(0, dash));
    last = dash == std::string::npos ? first
                                     : proto::parse_number<std::uint64_t>(text.substr(dash + 1));
  }
  if (!first || !last) entry.refuse(R"(write a range as [0, 5460] or "0-5460")");
  if (*first > *last) entry.refuse("the range ends before it starts");
  if (*last > last_slot) entry.refuse(fmt::format("the last slot is {}", last_slot));
  return {static_cast<hash_slot>(*first), static_cast<hash_slot>(*last)};
}

std::vector<slot_range> read_slots(const located& list) {
  std::vector<slot_range> ranges;
  for (const located& entry : list.elements()) ranges.push_back(read_range(entry));
  if (list->size() == 2 && list->front().is_number() && list->back().is_number()) {
    list.refuse(fmt::format(
        "this could mean a range or two slots: write [[{0}, {1}]], or [[{0}, {0}], [{1}, {1}]]",
        to_index(ranges[0].first), to_index(ranges[1].first)));
  }
  return ranges;
}

address read_address(const located& field) {
  const auto endpoint = address::parse(field.text());
  if (!endpoint || !proto::is_host(endpoint->host)) {
    field.refuse("write HOST:PORT with a port from 1 to 65535, as in 10.0.0.1:7000 or [::1]:7000");
  }
  if (proto::is_any_address(endpoint->host)) {
    field.refuse("clients cannot dial " + endpoint->host + ": give the node's own address");
  }
  return *endpoint;
}

node_description read_node(const located& entry) {
  entry.allow_only({"id", "address", "hostname", "zone", "role"});
  node_description node;
  node.id.text = read_name(entry, "id", is_id, id_rule);
  node.endpoint = read_address(entry.required("address"));
  node.hostname = read_name(entry, "hostname", proto::is_host_name, host_name_rule);
  node.zone = read_name(entry, "zone", is_zone, zone_rule);
  if (const auto role = entry.find("role"); role && role->text() != "primary") {
    if (role->text() != "replica") role->refuse(R"(must be "primary" or "replica")");
    node.role = node_role::replica;
  }
  return node;
}

shard_description read_shard(const located& entry) {
  entry.allow_only({"id", "slots", "nodes"});
  shard_description shard;
  shard.id = read_name(entry, "id", is_id, id_rule);
  shard.slots = read_slots(entry.required("slots"));
  for (const located& node : entry.required("nodes").elements()) {
    shard.nodes.push_back(read_node(node));
  }
  return shard;
}

void put_if_given(json& object, const char* name, const std::string& text) {
  if (!text.empty()) object[name] = text;
}

json shard_json(const shard_description& shard) {
  json entry;
  put_if_given(entry, "id", shard.id);
  entry["slots"] = json::array();
  for (const slot_range range : shard.slots) {
    entry["slots"].push_back(json::array({to_index(range.first), to_index(range.last)}));
  }
  entry["nodes"] = json::array();
  for (const node_description& node : shard.nodes) {
    json& member = entry["nodes"].emplace_back();
    put_if_given(member, "id", node.id.text);
    member["address"] = node.endpoint.to_string();
    put_if_given(member, "hostname", node.hostname);
    put_if_given(member, "zone", node.zone);
    member["role"] = node.role == node_role::primary ? "primary" : "replica";
  }
  return entry;
}

}  // namespace

cluster_description parse_description(std::string_view text) try {
  constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  const json_document document(text);
  const located top = document.top();
  top.allow_version(cluster_description::format_version);
  top.allow_only({"version", "epoch", "shards"});

  cluster_description cluster;
  if (const auto epoch = top.find("epoch")) {
    cluster.epoch = cluster_epoch{epoch->number(0, largest)};
  }
  for (const located& shard : top.required("shards").elements()) {
    cluster.shards.push_back(read_shard(shard));
  }
  try {
    return completed(std::move(cluster));
  } catch (const topology_error& contradiction) {
    // It begins with a path.
    const std::string cause = contradiction.what();
    throw topology_error(document.position_of(cause.substr(0, cause.find(':'))) + cause);
  }
} catch (const json_mistake& mistake) {
  throw topology_error(mistake.what());
}

std::string to_json(const cluster_description& cluster) {
  json document;
  document["version"] = cluster_description::format_version;
  document["epoch"] = to_number(cluster.epoch);
  document["shards"] = json::array();
  for (const shard_description& shard : cluster.shards) {
    document["shards"].push_back(shard_json(shard));
  }
  return document.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace slotwise::server
