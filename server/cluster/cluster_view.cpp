// Finds a node in its cluster, and answers who owns a slot.
#include "server/cluster/cluster_view.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/host.hpp>
#include <slotwise/resp/writer.hpp>

namespace slotwise::server {
namespace {

constexpr std::uint32_t no_shard = std::numeric_limits<std::uint32_t>::max();

bool describes(const node_description& node, const node_identity& self) {
  if (!self.id.empty()) return node.id == self.id;
  const auto is_its_host = [&](const std::string& host) {
    return proto::same_host(host, node.endpoint.host) ||
           (!host.empty() && proto::same_host(host, node.hostname));
  };
  return node.endpoint.port == self.endpoint.port &&
         (is_its_host(self.endpoint.host) || std::ranges::any_of(self.other_hosts, is_its_host));
}

struct entry {
  std::size_t shard;
  std::size_t node;

  std::string text() const { return fmt::format("shards[{}].nodes[{}]", shard, node); }
};

entry entry_of(const cluster_description& cluster, const node_identity& self) {
  std::vector<entry> found;
  for (std::size_t s = 0; s < cluster.shards.size(); ++s) {
    for (std::size_t n = 0; n < cluster.shards[s].nodes.size(); ++n) {
      if (describes(cluster.shards[s].nodes[n], self)) found.push_back({s, n});
    }
  }
  if (found.size() == 1) return found.front();

  constexpr std::string_view cure = "give --announce-address or --node-id as the file has them";
  if (!found.empty()) {
    throw topology_error(
        fmt::format("this node could be {} or {}: {}", found[0].text(), found[1].text(), cure));
  }
  std::string wanted = "the address " + self.endpoint.to_string();
  if (self.endpoint.host.empty()) {
    wanted = fmt::format("port {} on an address of this machine", self.endpoint.port);
  }
  if (!self.id.empty()) wanted = "the id " + self.id.text;
  throw topology_error(
      fmt::format("this node is missing, as none has {}: add it, or {}", wanted, cure));
}

/// Other nodes know only what the file says, so a setting may add to it but not contradict it.
void reconcile(std::string& in_file, const std::string& setting, std::string_view flag,
               const std::string& place) {
  if (in_file.empty()) in_file = setting;
  if (setting.empty() || setting == in_file) return;
  throw topology_error(fmt::format("{} is {}, but this node runs with {} {}: make them agree",
                                   place, in_file, flag, setting));
}

bool is_online_replica(const node_description& node) noexcept {
  return node.role == node_role::replica && node.health == node_health::online;
}

void append_node(std::string& out, const node_description& node, bool resp3,
                 std::string_view reached_at) {
  resp::append_header(out, '*', 4);
  resp::append_string(out, host_of(node, reached_at));
  resp::append_header(out, ':', node.endpoint.port);
  resp::append_string(out, node.id.text);

  std::vector<std::string_view> details;
  if (!node.hostname.empty()) details = {"hostname", node.hostname};
  if (!node.zone.empty()) details.insert(details.end(), {"availability-zone", node.zone});
  resp::append_header(out, resp3 ? '%' : '*', std::ssize(details) / (resp3 ? 2 : 1));
  for (const std::string_view text : details) resp::append_string(out, text);
}

}  // namespace

cluster_view::cluster_view(cluster_description cluster, const node_identity& self)
    : cluster_(std::move(cluster)) {
  const entry found = entry_of(cluster_, self);
  node_description& me = cluster_.shards[found.shard].nodes[found.node];
  reconcile(me.zone, self.zone, "--zone", found.text() + ".zone");
  reconcile(me.hostname, self.hostname, "--announce-hostname", found.text() + ".hostname");
  settle_in(cluster_.shards[found.shard], me);
  index_slots();
}

cluster_view::cluster_view(const node_identity& self) {
  shard_description& shard = cluster_.shards.emplace_back();
  shard.slots = {{hash_slot{0}, hash_slot{slot_count - 1}}};
  shard.nodes = {{{self.id, self.endpoint, self.hostname, self.zone}}};
  cluster_.epoch = cluster_epoch{0};
  cluster_ = completed(std::move(cluster_));
  settle_in(cluster_.shards.front(), cluster_.shards.front().primary());
  index_slots();
}

cluster_view::cluster_view(cluster_description cluster, const node_info& self, node_place otherwise)
    : cluster_(std::move(cluster)),
      apart_{.id = derived_id("shard of " + self.id.text), .nodes = {{self}}},
      place_(otherwise),
      myself_(&apart_.nodes.front()) {
  for (const shard_description& shard : cluster_.shards) {
    const auto found = std::ranges::find(shard.nodes, self.id, &node_info::id);
    if (found != shard.nodes.end()) settle_in(shard, *found);
  }
  index_slots();
}

void cluster_view::settle_in(const shard_description& shard, const node_description& node) {
  my_shard_ = &shard;
  myself_ = &node;
  place_ = node.role == node_role::primary ? node_place::primary : node_place::replica;
}

void cluster_view::index_slots() {
  owners_.assign(slot_count, no_shard);
  for (std::uint32_t s = 0; s < cluster_.shards.size(); ++s) {
    for (const slot_range range : cluster_.shards[s].slots) {
      std::fill_n(&owners_[to_index(range.first)], range.size(), s);
    }
  }
}

const shard_description* cluster_view::owner(hash_slot slot) const noexcept {
  const std::uint32_t shard = owners_[to_index(slot)];
  return shard == no_shard ? nullptr : &cluster_.shards[shard];
}

std::size_t cluster_view::covered_slots() const noexcept {
  return slot_count - static_cast<std::size_t>(std::ranges::count(owners_, no_shard));
}

std::string cluster_view::redirection(hash_slot slot) const {
  const shard_description* shard = owner(slot);
  if (place_ == node_place::unknown) return std::string(no_view_error);
  if (cluster_.shards.empty()) {
    return "CLUSTERDOWN The cluster has no shards yet: run slotwise cluster create";
  }
  if (shard == nullptr) return "CLUSTERDOWN Hash slot not served";
  const address& endpoint = shard->primary().endpoint;
  if (endpoint == myself().endpoint && shard->primary().id != myself().id) {
    return "CLUSTERDOWN The slot's primary is down, and this node has taken only its address";
  }
  // Without brackets even for IPv6, as Valkey writes it: clients split at the last colon.
  return fmt::format("MOVED {} {}:{}", to_index(slot), endpoint.host, endpoint.port);
}

std::string cluster_view::slots_reply(bool resp3, std::string_view reached_at) const {
  if (myself().endpoint.host.empty()) return encode_slots(resp3, reached_at);
  cached_reply& cached = cached_slots_[resp3 ? 1 : 0];
  std::call_once(cached.made, [&] { cached.bytes = encode_slots(resp3, ""); });
  return cached.bytes;
}

std::string cluster_view::encode_slots(bool resp3, std::string_view reached_at) const {
  std::vector<slot_range> ranges;
  for (const shard_description& shard : cluster_.shards) {
    ranges.insert(ranges.end(), shard.slots.begin(), shard.slots.end());
  }
  std::ranges::sort(ranges, {}, &slot_range::first);

  std::string out;
  resp::append_header(out, '*', std::ssize(ranges));
  for (const slot_range range : ranges) {
    const shard_description& shard = *owner(range.first);
    resp::append_header(out, '*', 3 + std::ranges::count_if(shard.nodes, is_online_replica));
    resp::append_header(out, ':', static_cast<std::int64_t>(range.first));
    resp::append_header(out, ':', static_cast<std::int64_t>(range.last));
    append_node(out, shard.primary(), resp3, reached_at);
    for (const node_description& node : shard.nodes) {
      if (is_online_replica(node)) append_node(out, node, resp3, reached_at);
    }
  }
  return out;
}

}  // namespace slotwise::server
