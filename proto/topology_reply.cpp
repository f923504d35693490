// Reading the replies that describe a cluster. Nothing in them is trusted to be well formed.
#include <slotwise/proto/topology_reply.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>

#include <slotwise/proto/text.hpp>

namespace slotwise::proto {
namespace {

constexpr std::size_t max_name_bytes = 255;
constexpr std::size_t max_replicas = 255;

parsed_topology refuse(std::string_view problem) { return {std::nullopt, problem}; }

// Hosts reach resolvers, logs and metric labels, so odd bytes are refused here, once.
bool is_plausible_host(std::string_view host) {
  return !host.empty() && host.size() <= max_name_bytes && host != "?" &&
         std::ranges::all_of(host, [](char c) { return c > ' ' && c <= '~'; });
}

std::optional<slot_range> read_range(resp::view first, resp::view last) {
  if (first.kind() != resp::type::integer || last.kind() != resp::type::integer) return {};
  if (first.integer() < 0 || first.integer() > last.integer()) return {};
  if (last.integer() >= static_cast<std::int64_t>(slot_count)) return {};
  return slot_range{static_cast<hash_slot>(first.integer()),
                    static_cast<hash_slot>(last.integer())};
}

// `details` is the map that both replies use for a node's ip, hostname and zone.
std::optional<node_info> make_node(std::string_view id, std::string_view endpoint,
                                   std::int64_t port, std::optional<resp::view> details,
                                   std::string_view answering_host) {
  const auto detail = [&](std::string_view name) {
    return details ? details->find_text(name).substr(0, max_name_bytes) : std::string_view();
  };
  if (endpoint.empty()) endpoint = answering_host;
  if (endpoint == "?") endpoint = detail("ip");
  if (!is_plausible_host(endpoint) || port <= 0 ||
      port > std::numeric_limits<std::uint16_t>::max()) {
    return std::nullopt;
  }
  const auto hostname = detail("hostname");
  return node_info{.id = {std::string(id.substr(0, max_name_bytes))},
                   .endpoint = {std::string(endpoint), static_cast<std::uint16_t>(port)},
                   .hostname = std::string(is_plausible_host(hostname) ? hostname : ""),
                   .zone = std::string(detail("availability-zone"))};
}

bool is_slots_node(resp::view node) {
  return node.size() >= 2 && (node[0].is_string() || node[0].is_null()) &&
         node[1].kind() == resp::type::integer;
}

std::optional<node_info> read_slots_node(resp::view node, std::string_view answering_host) {
  return make_node(node.size() > 2 ? node[2].text() : "", node[0].text(), node[1].integer(),
                   node.size() > 3 ? std::optional(node[3]) : std::nullopt, answering_host);
}

std::optional<node_info> read_shards_node(resp::view node, std::string_view answering_host,
                                          bool tls) {
  auto port = node.find(tls ? "tls-port" : "port");
  if (!port) port = node.find(tls ? "port" : "tls-port");
  return make_node(node.find_text("id"), node.find_text("endpoint"), port ? port->integer() : 0,
                   node, answering_host);
}

void add_replica(shard& to, std::optional<node_info> replica) {
  if (!replica || replica->endpoint == to.primary.endpoint) return;
  if (to.replicas.size() == max_replicas) return;
  if (std::ranges::count(to.replicas, replica->endpoint, &node_info::endpoint) > 0) return;
  to.replicas.push_back(std::move(*replica));
}

// After a failover a shard lists two primaries for a while: the failed one and its successor.
std::optional<shard> read_members(resp::view nodes, std::string_view answering_host, bool tls) {
  std::optional<node_info> primary;
  for (const resp::view node : nodes) {
    const auto role = node.find_text("role");
    if (role != "master" && role != "primary") continue;
    if (primary && node.find_text("health") != "online") continue;
    if (auto found = read_shards_node(node, answering_host, tls)) primary = std::move(found);
  }
  if (!primary) return std::nullopt;
  shard members{.primary = std::move(*primary)};
  for (const resp::view node : nodes) {
    if (node.find_text("role") == "replica" && node.find_text("health") == "online") {
      add_replica(members, read_shards_node(node, answering_host, tls));
    }
  }
  return members;
}

}  // namespace

parsed_topology parse_cluster_slots(resp::view reply, std::string_view answering_host) {
  if (!reply.is_aggregate()) return refuse("it is not an array");
  if (reply.size() > slot_count) return refuse("it has more ranges than there are slots");
  std::vector<shard> shards;
  std::map<address, std::size_t> shard_of_primary;
  for (const resp::view entry : reply) {
    if (entry.size() < 3) return refuse("a range names no node");
    const auto range = read_range(entry[0], entry[1]);
    if (!range) return refuse("a slot range is not valid");
    const auto nodes = std::ranges::subrange(std::next(entry.begin(), 2), entry.end());
    if (!std::ranges::all_of(nodes, is_slots_node)) return refuse("a node has no host and port");

    auto primary = read_slots_node(nodes.front(), answering_host);
    if (!primary) continue;
    const auto [known, is_new] = shard_of_primary.try_emplace(primary->endpoint, shards.size());
    if (is_new) {
      shards.push_back({.primary = std::move(*primary)});
      for (const resp::view node : nodes.next()) {
        add_replica(shards.back(), read_slots_node(node, answering_host));
      }
    }
    shards[known->second].slots.push_back(*range);
  }
  return {topology(std::move(shards)), {}};
}

parsed_topology parse_cluster_shards(resp::view reply, std::string_view answering_host, bool tls) {
  if (!reply.is_aggregate()) return refuse("it is not an array");
  std::vector<shard> shards;
  std::size_t ranges = 0;
  for (const resp::view entry : reply) {
    const auto slots = entry.find("slots");
    const auto nodes = entry.find("nodes");
    if (!slots || !nodes) return refuse("a shard lacks its slots or its nodes");
    if (slots->size() % 2 != 0) return refuse("a slot range is not valid");
    ranges += slots->size() / 2;
    if (ranges > slot_count) return refuse("it has more ranges than there are slots");

    auto members = read_members(*nodes, answering_host, tls);
    if (!members) continue;
    for (auto bound = slots->begin(); bound != slots->end();) {
      const resp::view first = *bound++;
      const auto range = read_range(first, *bound++);
      if (!range) return refuse("a slot range is not valid");
      members->slots.push_back(*range);
    }
    shards.push_back(std::move(*members));
  }
  return {topology(std::move(shards)), {}};
}

std::optional<redirect> parse_redirect(std::string_view text, std::string_view answering_host) {
  const bool ask = text.starts_with("ASK ");
  if (!ask && !text.starts_with("MOVED ")) return std::nullopt;
  text.remove_prefix(text.find(' ') + 1);
  const auto space = text.find(' ');
  if (space == std::string_view::npos) return std::nullopt;
  const auto slot = parse_number<std::uint16_t>(text.substr(0, space));
  auto target = address::parse(text.substr(space + 1));
  if (!slot || *slot >= slot_count || !target) return std::nullopt;
  if (target->host.empty()) target->host = answering_host;
  if (!is_plausible_host(target->host)) target.reset();
  return redirect{static_cast<hash_slot>(*slot), std::move(target), ask};
}

}  // namespace slotwise::proto
