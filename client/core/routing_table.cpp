// Adopting maps, following redirects, and letting go of nodes that have left.
#include "core/routing_table.hpp"

#include <algorithm>

#include <slotwise/proto/topology_factory.hpp>

#include "api/zone_rules.hpp"
#include "core/near_cache.hpp"

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

// A shard that is importing its first slot is in no map yet, and is known only from ASK.
constexpr duration stray_lifetime = 5s;
constexpr std::size_t max_strays = 1024;

}  // namespace

routing_table::routing_table(context& shared, node_host& host, slot_gates& gates)
    : context_(shared), host_(host), gates_(gates) {}

routing_table::~routing_table() { context_.cancel_alarm(*this); }

std::vector<node*> routing_table::all_nodes() const {
  std::vector<node*> all;
  all.reserve(nodes_.size());
  for (const auto& [endpoint, each] : nodes_) all.push_back(each.server.get());
  return all;
}

std::vector<node*> routing_table::primaries() const {
  std::vector<bool> seen(shards_.size());
  std::vector<node*> found;
  for (const std::uint16_t index : owners_) {
    if (index == unowned || seen[index]) continue;
    seen[index] = true;
    found.push_back(shards_[index].front());
  }
  return found;
}

node* routing_table::any_primary() const noexcept {
  node* best = nullptr;
  for (const auto& copies : shards_) {
    node* primary = copies.front();
    if (primary->healthy() && primary->kept()) return primary;
    if (best == nullptr || primary->state() < best->state()) best = primary;
  }
  return best;
}

node* routing_table::find(const address& endpoint) const {
  const auto found = nodes_.find(endpoint);
  return found != nodes_.end() ? found->second.server.get() : nullptr;
}

routing_table::entry& routing_table::entry_for(const address& endpoint) {
  entry& found = nodes_[endpoint];
  if (!found.server) found.server = std::make_unique<node>(context_, host_, endpoint);
  return found;
}

node* routing_table::find_or_add(const address& endpoint) {
  const bool known = nodes_.contains(endpoint);
  if (!known && nodes_.size() >= members_.size() + max_strays) return nullptr;
  entry& target = entry_for(endpoint);
  if (!known) {
    const auto zone = detail::zone_by_rules(context_.settings.zones, endpoint, {});
    target.server->describe({.endpoint = endpoint, .zone = std::string(zone)}, node_role::primary);
  }
  if (!target.routed) {
    target.wanted_until = context_.now() + stray_lifetime;
    context_.advance_alarm(*this, target.wanted_until);
  }
  return target.server.get();
}

void routing_table::reassign(hash_slot slot, const node* from) {
  gates_.close(slot);
  if (from == nullptr) return;
  history_.note_change(slot, context_.now());
  if (near_cache* const cache = context_.outside.cache()) cache->void_slot(slot);
}

void routing_table::patch(hash_slot slot, node& owner, const node& sender) {
  const copy_list before = copies(slot);
  const node* const previous = before.empty() ? nullptr : before.front();
  if (previous == &owner) return;
  auto led = std::ranges::find(shards_, &owner, [](const auto& nodes) { return nodes.front(); });
  if (led == shards_.end()) {
    if (shards_.size() >= unowned) return;
    led = shards_.insert(led, {&owner});
    nodes_.at(owner.info().endpoint).routed = true;
    owner.set_role(node_role::primary);
    if (previous == &sender) nodes_.at(sender.info().endpoint).successor = owner.info().endpoint;
  }
  owners_[to_index(slot)] = static_cast<std::uint16_t>(led - shards_.begin());
  patched_ = true;
  reassign(slot, previous);
}

node& routing_table::enlist(const node_info& info, node_role role) {
  entry& member = entry_for(info.endpoint);
  // A node can be in two shards while a failover is in doubt. Its role is then primary.
  if (!member.routed || role == node_role::primary) member.server->describe(info, role);
  if (!member.routed) members_.push_back(member.server.get());
  member.routed = true;
  member.wanted_until = {};
  return *member.server;
}

void routing_table::adopt(std::shared_ptr<const topology> map) {
  if (!patched_ && (map == snapshot_ || *map == *snapshot_)) return;
  snapshot_ = std::move(map);
  patched_ = false;
  const auto old_shards = std::exchange(shards_, {});
  members_.clear();
  for (auto& [endpoint, each] : nodes_) {
    each.routed = false;
    each.successor.reset();
  }

  for (const shard& each : snapshot_->shards()) {
    auto& nodes = shards_.emplace_back(1, &enlist(each.primary, node_role::primary));
    for (const node_info& replica : each.replicas)
      nodes.push_back(&enlist(replica, node_role::replica));
  }
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<hash_slot>(index);
    const node* const previous =
        owners_[index] == unowned ? nullptr : old_shards[owners_[index]].front();
    const shard* const owner = snapshot_->owner(slot);
    owners_[index] =
        owner != nullptr ? static_cast<std::uint16_t>(owner - snapshot_->shards().data()) : unowned;
    if (owner != nullptr && shards_[owners_[index]].front() != previous) reassign(slot, previous);
  }

  if (members_.size() <= context_.settings.eager_nodes) {
    const bool replicas_too = context_.settings.read != read_policy::primary;
    for (node* member : members_) {
      if (replicas_too || member->role() == node_role::primary) member->keep();
    }
  }
  list_counters();
  if (nodes_.size() > members_.size()) context_.advance_alarm(*this, context_.now());
}

void routing_table::update_zones() {
  snapshot_ = std::make_shared<topology>(
      proto::topology_factory::like(*snapshot_, with_zones(snapshot_->shards())));
  list_counters();
}

void routing_table::list_counters() {
  std::vector<std::shared_ptr<node_counters>> counters;
  for (std::size_t index = 0; index < snapshot_->shards().size(); ++index) {
    for (const node* each : shards_[index]) counters.push_back(each->shared_counters());
  }
  context_.counters.list(snapshot_, std::move(counters));
}

// A node that has left keeps its connections until they owe nothing.
void routing_table::ring() {
  bool strays_left = false;
  for (auto at = nodes_.begin(); at != nodes_.end();) {
    entry& each = at->second;
    const bool wanted = each.routed || context_.now() < each.wanted_until;
    if (!wanted && each.server->unused()) {
      at = nodes_.erase(at);
      continue;
    }
    if (!wanted) each.server->stop_keeping();
    strays_left = strays_left || !each.routed;
    ++at;
  }
  if (strays_left) context_.set_alarm(*this, context_.now() + 1s);
}

void routing_table::shut_down() {
  context_.cancel_alarm(*this);
  for (auto& [endpoint, each] : nodes_) each.server->shut_down();
}

}  // namespace slotwise::core
