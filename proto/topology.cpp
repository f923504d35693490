// Putting a list of shards into its one canonical form.
#include <slotwise/topology.hpp>

#include <algorithm>
#include <limits>
#include <map>

#include <slotwise/proto/topology_factory.hpp>

namespace slotwise {
namespace {

constexpr auto unowned = std::numeric_limits<std::uint16_t>::max();
constexpr auto unclaimed = std::numeric_limits<std::size_t>::max();

// For each slot, the shard of the last primary to claim it. Takes the claims out of the shards.
std::vector<std::size_t> take_claims(std::vector<shard>& shards) {
  std::vector<std::size_t> claims(slot_count, unclaimed);
  std::map<address, std::size_t> first_shard_of;
  for (std::size_t index = 0; index < shards.size(); ++index) {
    const std::size_t first =
        first_shard_of.try_emplace(shards[index].primary.endpoint, index).first->second;
    for (const slot_range range : shards[index].slots) {
      const std::size_t end = std::min(to_index(range.last) + 1, slot_count);
      for (std::size_t slot = to_index(range.first); slot < end; ++slot) claims[slot] = first;
    }
    shards[index].slots.clear();
  }
  return claims;
}

}  // namespace

topology::topology(std::vector<shard> shards) : owners_(slot_count, unowned) {
  const auto claims = take_claims(shards);
  std::vector<std::uint16_t> new_index(shards.size(), unowned);
  shards_.reserve(std::min(shards.size(), slot_count));
  for (std::size_t first = 0, end = 0; first < slot_count; first = end) {
    const std::size_t claimant = claims[first];
    while (end < slot_count && claims[end] == claimant) ++end;
    if (claimant == unclaimed) continue;
    std::uint16_t& index = new_index[claimant];
    if (index == unowned) {
      index = static_cast<std::uint16_t>(shards_.size());
      shards_.push_back(std::move(shards[claimant]));
      std::ranges::sort(shards_.back().replicas, {}, &node_info::endpoint);
    }
    shards_[index].slots.push_back(
        {static_cast<hash_slot>(first), static_cast<hash_slot>(end - 1)});
    std::fill_n(&owners_[first], end - first, index);
    covered_slots_ += end - first;
  }
}

const shard* topology::owner(hash_slot slot) const noexcept {
  if (to_index(slot) >= owners_.size() || owners_[to_index(slot)] == unowned) return nullptr;
  return &shards_[owners_[to_index(slot)]];
}

std::size_t topology::node_count() const noexcept {
  std::size_t count = 0;
  for (const shard& each : shards_) count += 1 + each.replicas.size();
  return count;
}

topology proto::topology_factory::standalone(shard whole) {
  topology made(std::vector<shard>{std::move(whole)});
  made.clustered_ = false;
  return made;
}

topology proto::topology_factory::independent(std::vector<shard> shards,
                                              std::shared_ptr<const key_placement> placement) {
  topology made(std::move(shards));
  made.clustered_ = false;
  made.placement_ = std::move(placement);
  return made;
}

topology proto::topology_factory::like(const topology& model, std::vector<shard> shards) {
  topology made(std::move(shards));
  made.clustered_ = model.clustered_;
  made.placement_ = model.placement_;
  return made;
}

}  // namespace slotwise
