// Weighing a map that one node offers against what the client already knows.
#include <algorithm>

#include <slotwise/proto/topology_factory.hpp>

#include "api/zone_rules.hpp"
#include "core/routing_table.hpp"

namespace slotwise::core {
namespace {

shard describe(copy_list nodes) {
  shard described{.primary = nodes.front()->info()};
  for (const node* replica : nodes.subspan(1)) described.replicas.push_back(replica->info());
  return described;
}

}  // namespace

std::vector<shard> routing_table::with_zones(std::vector<shard> shards) const {
  const auto fill = [this](node_info& info) {
    const auto ruled = detail::zone_by_rules(context_.settings.zones, info.endpoint, info.hostname);
    if (!ruled.empty()) info.zone = ruled;
    if (!info.zone.empty()) return;
    const node* known = find(info.endpoint);
    if (known != nullptr && known->info().id == info.id) info.zone = known->own_zone();
  };
  for (shard& each : shards) {
    fill(each.primary);
    std::ranges::for_each(each.replicas, fill);
  }
  return shards;
}

routing_table::reconciled routing_table::reconcile(const topology& offered) {
  std::vector<shard> shards = with_zones(offered.shards());
  const bool has_gaps = offered.covered_slots() < slot_count;
  if (!patched_ && shards == snapshot_->shards() && offered.clustered() == snapshot_->clustered()) {
    history_.confirm_all();
    return {snapshot_, has_gaps};
  }

  std::vector<const node*> primary_of;  // Of each of `shards`; null if it is new to us.
  primary_of.reserve(shards.size());
  for (const shard& each : shards) primary_of.push_back(find(each.primary.endpoint));

  std::map<std::size_t, shard> kept;  // By their index in shards_.
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<hash_slot>(index);
    if (owners_[index] == unowned) continue;
    const node* const present = copies(slot).front();
    if (const shard* claimant = offered.owner(slot)) {
      if (primary_of[static_cast<std::size_t>(claimant - offered.shards().data())] == present) {
        history_.confirm(slot);
        continue;
      }
      // An owner's own redirect is as good as a second map, and it may stop before one comes.
      const bool gone = present->state() == node_state::open ||
                        nodes_.at(present->info().endpoint).successor == claimant->primary.endpoint;
      if (gone || history_.challenge(slot, context_.now())) continue;
    }
    auto [keeper, is_new] = kept.try_emplace(owners_[index]);
    if (is_new) keeper->second = describe(copies(slot));
    keeper->second.slots.push_back({slot, slot});
  }

  const bool doubtful = !kept.empty() || has_gaps;
  for (auto& [index, keeper] : kept) shards.push_back(std::move(keeper));
  return {std::make_shared<topology>(proto::topology_factory::like(offered, std::move(shards))),
          doubtful};
}

}  // namespace slotwise::core
