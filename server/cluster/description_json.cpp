// Reads and writes a cluster's description as JSON.
#include <algorithm>
#include <initializer_list>
#include <limits>
#include <optional>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "server/cluster/description.hpp"

namespace slotwise::server {
namespace {

using json = nlohmann::ordered_json;

/// A value, and the way to it for messages: `shards[1].nodes[0].zone`.
class located {
public:
  located(const json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  const json* operator->() const noexcept { return value_; }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw topology_error(fmt::format("{}: {}", place_.empty() ? "the top level" : place_, cause));
  }

  void allow_only(std::initializer_list<std::string_view> names) const {
    const std::string listed = fmt::format("{}", fmt::join(names, ", "));
    if (!value_->is_object()) refuse("must be an object, {...}, with the fields " + listed);
    for (const auto& item : value_->items()) {
      if (std::ranges::find(names, item.key()) != names.end()) continue;
      refuse(fmt::format(R"(unknown field "{}": the fields here are {})",
                         proto::printable(item.key(), 64), listed));
    }
  }

  /// A null counts as absent.
  std::optional<located> find(const std::string& name) const {
    const auto found = value_->find(name);
    if (found == value_->end() || found->is_null()) return std::nullopt;
    return located(*found, place_.empty() ? name : place_ + '.' + name);
  }

  located required(const std::string& name) const {
    const auto found = find(name);
    if (!found) refuse(fmt::format(R"(the field "{}" is missing)", name));
    return *found;
  }

  std::vector<located> elements() const {
    if (!value_->is_array()) refuse("must be an array, [...]");
    std::vector<located> all;
    for (const json& element : *value_) {
      all.emplace_back(element, fmt::format("{}[{}]", place_, all.size()));
    }
    return all;
  }

  std::string text() const {
    if (!value_->is_string()) refuse("must be a string, in double quotes");
    return value_->get<std::string>();
  }

  /// Also as `1.0` or `"1"`, as templates and etcd's gateway write numbers.
  std::uint64_t number(std::uint64_t most) const {
    std::optional<std::uint64_t> whole;
    if (value_->is_number_unsigned()) whole = value_->get<std::uint64_t>();
    if (value_->is_number_float()) {
      // Plain digits only if it is whole, and small enough to be exact.
      whole = proto::parse_number<std::uint64_t>(fmt::format("{}", value_->get<double>()));
    }
    if (value_->is_string()) whole = proto::parse_number<std::uint64_t>(text());
    if (!whole || *whole > most) refuse(fmt::format("must be a whole number from 0 to {}", most));
    return *whole;
  }

  /// An optional field, which is empty or else passes `valid`.
  std::string name(const std::string& field, bool (*valid)(std::string_view),
                   std::string_view rule) const {
    const auto found = find(field);
    std::string given = found ? found->text() : "";
    if (!given.empty() && !valid(given)) found->refuse(rule);
    return given;
  }

private:
  const json* value_;
  std::string place_;
};

json parse_json(std::string_view text) {
  // The library would let the later of two equal fields win in silence.
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > 16) throw topology_error("it is nested more deeply than any topology");
    if (event == json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == json::parse_event_t::object_end) open_objects.pop_back();
    if (event == json::parse_event_t::key &&
        !open_objects.back().insert(parsed.get<std::string>()).second) {
      throw topology_error(fmt::format(R"(the field "{}" appears twice in one object: keep one)",
                                       proto::printable(parsed.get<std::string>(), 64)));
    }
    return true;
  };
  try {
    return json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const json::exception& failure) {
    // Without the library's code, and without its quotation: this may be the wrong file.
    std::string_view cause = failure.what();
    cause = cause.substr(0, cause.find("; last read")).substr(cause.find("] ") + 2);
    throw topology_error("it is not JSON: " + proto::printable(cause));
  }
}

slot_range read_range(const located& entry) {
  constexpr std::uint64_t last_slot = slot_count - 1;
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
  if (entry->is_number()) {
    first = last = entry.number(last_slot);
  } else if (entry->is_array() && entry->size() == 2) {
    first = entry.elements()[0].number(last_slot);
    last = entry.elements()[1].number(last_slot);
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
  node.id.text = entry.name("id", is_id, id_rule);
  node.endpoint = read_address(entry.required("address"));
  node.host_name = entry.name("hostname", proto::is_host_name, host_name_rule);
  node.zone = entry.name("zone", is_zone, zone_rule);
  if (const auto role = entry.find("role"); role && role->text() != "primary") {
    if (role->text() != "replica") role->refuse(R"(must be "primary" or "replica")");
    node.role = node_role::replica;
  }
  return node;
}

shard_description read_shard(const located& entry) {
  entry.allow_only({"id", "slots", "nodes"});
  shard_description shard;
  shard.id = entry.name("id", is_id, id_rule);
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
    put_if_given(member, "hostname", node.host_name);
    put_if_given(member, "zone", node.zone);
    member["role"] = node.role == node_role::primary ? "primary" : "replica";
  }
  return entry;
}

}  // namespace

cluster_description parse_description(std::string_view text) {
  constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
  const json document = parse_json(text);
  const located top(document, "");

  // First, since another version may well have other fields.
  const auto version = top.find("version");
  if (version && version->number(largest) != cluster_description::format_version) {
    version->refuse(fmt::format("this program reads only version {}: upgrade it, or fix the file",
                                cluster_description::format_version));
  }
  top.allow_only({"version", "epoch", "shards"});

  cluster_description cluster;
  if (const auto epoch = top.find("epoch")) cluster.epoch = cluster_epoch{epoch->number(largest)};
  for (const located& shard : top.required("shards").elements()) {
    cluster.shards.push_back(read_shard(shard));
  }
  return completed(std::move(cluster));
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
