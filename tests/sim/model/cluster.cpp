// Changing the model cluster. A server that is out of touch misses the news until it is healed.
#include "sim/model/cluster.hpp"

#include <algorithm>

namespace slotwise::sim {

cluster::cluster(world& surroundings, cluster_shape shape)
    : world_(&surroundings),
      shape_(shape),
      truth_(std::make_shared<layout>(shape)),
      serial_(truth_->members.size()) {
  for (std::size_t index = 0; index < truth_->members.size(); ++index) {
    listeners_[servers_.emplace_back(*this, index).info().endpoint] = index;
  }
}

std::size_t cluster::seed_addresses() const noexcept { return std::min<std::size_t>(size(), 4); }

server* cluster::resolve(const core::dial_request& request) {
  if (request.endpoint == seed()) return &at(request.rotation % seed_addresses());
  const auto found = listeners_.find(request.endpoint);
  return found != listeners_.end() ? &at(found->second) : nullptr;
}

hash_slot cluster::first_slot_of(std::size_t shard) const noexcept {
  return static_cast<hash_slot>(shard * slot_count / shape_.shards);
}

void cluster::change(const std::function<void(layout&)>& edit,
                     const std::vector<std::size_t>& witnesses) {
  auto next = std::make_shared<layout>(*truth_);
  ++next->epoch;
  edit(*next);
  truth_ = std::move(next);
  for (const std::size_t witness : witnesses) at(witness).learn(truth_);
  for (server& each : servers_) gossip(each, gossip_time);
}

void cluster::gossip(server& listener, duration limit) {
  world_->after(world_->luck.between({}, limit), [&listener, news = truth_] {
    if (listener.in_touch()) listener.learn(news);
  });
}

void cluster::promote(const std::vector<std::size_t>& replicas) {
  std::vector<std::size_t> witnesses = replicas;
  const auto swap_roles = [&](layout& next) {
    for (const std::size_t replica : replicas) {
      const std::size_t deposed = std::exchange(next.primaries[next.shard_of(replica)], replica);
      next.failed[deposed] = !at(deposed).in_touch();
      if (at(deposed).in_touch()) witnesses.push_back(deposed);
    }
  };
  change(swap_roles, witnesses);
}

void cluster::reassign(slot_range slots, std::size_t shard) {
  std::vector<std::size_t> witnesses{truth_->primaries[shard]};
  const auto move = [&](layout& next) {
    for (std::size_t slot = to_index(slots.first); slot <= to_index(slots.last); ++slot) {
      witnesses.push_back(next.primary_of(static_cast<hash_slot>(slot)));
      next.owners[slot] = static_cast<std::uint16_t>(shard);
    }
  };
  change(move, witnesses);
}

void cluster::heal(server& patient, duration delay) {
  if (truth_->failed[patient.index()]) {
    change([&](layout& next) { next.failed[patient.index()] = false; }, {});
  }
  if (delay == duration()) patient.learn(truth_);
  patient.set({});
  gossip(patient, delay);
}

void cluster::rename(server& which) {
  change([&](layout& next) { next.members[which.index()].id = make_node_id(serial_++); },
         {which.index()});
}

void cluster::readdress(server& which) {
  listeners_.erase(which.info().endpoint);
  change([&](layout& next) { next.members[which.index()].endpoint = make_address(serial_++); },
         {which.index()});
  listeners_[which.info().endpoint] = which.index();
}

migration* cluster::migration_of(hash_slot slot) {
  const auto found = migrations.find(slot);
  return found != migrations.end() ? &found->second : nullptr;
}

}  // namespace slotwise::sim
