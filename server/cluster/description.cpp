// The names in a cluster's description, and what must hold of it as a whole.
#include "server/cluster/description.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <map>

#include <fmt/core.h>
#include <sodium.h>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::server {
namespace {

constexpr std::size_t id_digits = 40;

bool is_primary(const node_description& node) noexcept { return node.role == node_role::primary; }

/// The same for every spelling of an address.
std::string canonical(const address& endpoint) {
  const auto ip = proto::parse_ip(endpoint.host);
  const std::string host =
      ip ? std::string(ip->begin(), ip->end()) : proto::to_lower(endpoint.host);
  return host + ':' + std::to_string(endpoint.port);
}

/// Remembers where each of some values was first seen.
class unique_values {
public:
  void add(const std::string& value, const std::string& place, std::string_view shown) {
    const auto [first, fresh] = places_.emplace(value, place);
    if (fresh) return;
    throw topology_error(
        fmt::format("{}: {} is also that of {}: give each its own", place, shown, first->second));
  }

private:
  std::map<std::string, std::string> places_;
};

void identify(cluster_description& cluster) {
  unique_values addresses;
  unique_values node_ids;
  unique_values shard_ids;
  for (std::size_t s = 0; s < cluster.shards.size(); ++s) {
    shard_description& shard = cluster.shards[s];
    const std::string shard_place = fmt::format("shards[{}]", s);
    for (std::size_t n = 0; n < shard.nodes.size(); ++n) {
      node_description& node = shard.nodes[n];
      const std::string place = fmt::format("{}.nodes[{}]", shard_place, n);
      addresses.add(canonical(node.endpoint), place, "the address " + node.endpoint.to_string());
      if (node.id.empty()) node.id.text = derived_id(canonical(node.endpoint));
      node_ids.add(node.id.text, place, "the id " + node.id.text);
    }
    if (const auto primaries = std::ranges::count_if(shard.nodes, is_primary); primaries != 1) {
      throw topology_error(fmt::format(
          R"({}.nodes: a shard needs exactly one primary, and this has {} (a node with no "role" is one))",
          shard_place, primaries));
    }
    if (shard.id.empty()) shard.id = derived_id("shard of " + shard.primary().id.text);
    shard_ids.add(shard.id, shard_place, "the id " + shard.id);
  }
}

void join_slots(cluster_description& cluster) {
  std::vector<shard_description*> owners(slot_count);
  for (shard_description& shard : cluster.shards) {
    for (const slot_range range : shard.slots) {
      for (std::size_t slot = to_index(range.first); slot <= to_index(range.last); ++slot) {
        if (owners[slot] != nullptr) {
          throw topology_error(fmt::format(
              "shards[{}].slots: slot {} is already in shards[{}]: list each slot once (a range "
              "includes both of its ends)",
              &shard - cluster.shards.data(), slot, owners[slot] - cluster.shards.data()));
        }
        owners[slot] = &shard;
      }
    }
    shard.slots.clear();
  }
  for (std::size_t index = 0; index < slot_count; ++index) {
    if (owners[index] == nullptr) continue;
    const auto slot = static_cast<hash_slot>(index);
    if (index == 0 || owners[index - 1] != owners[index]) owners[index]->slots.push_back({slot});
    owners[index]->slots.back().last = slot;
  }
}

}  // namespace

const node_description& shard_description::primary() const noexcept {
  const auto found = std::ranges::find_if(nodes, is_primary);
  assert(found != nodes.end());
  return *found;
}

std::size_t shard_description::slot_total() const noexcept {
  std::size_t total = 0;
  for (const slot_range range : slots) total += range.size();
  return total;
}

bool is_id(std::string_view text) noexcept {
  return text.size() == id_digits &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string derived_id(std::string_view name) {
  std::array<unsigned char, id_digits / 2> digest{};
  crypto_generichash(digest.data(), digest.size(),
                     reinterpret_cast<const unsigned char*>(name.data()), name.size(), nullptr, 0);
  std::array<char, id_digits + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), digest.data(), digest.size());
}

bool is_zone(std::string_view text) {
  return text.size() <= 255 && text.find_first_of(" ,") == std::string_view::npos &&
         text.find("\u00a0") == std::string_view::npos && proto::readable(text) == text;
}

cluster_description completed(cluster_description cluster) {
  if (cluster.shards.empty()) throw topology_error("shards: list at least one");
  identify(cluster);
  join_slots(cluster);
  return cluster;
}

}  // namespace slotwise::server
