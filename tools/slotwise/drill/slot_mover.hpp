// Moving slots between shards, in the way of each engine.
#pragma once

#include <functional>
#include <vector>

#include <slotwise/slot.hpp>
#include <slotwise/topology.hpp>

namespace slotwise::program::drill {

class drilled_cluster;

/// Brings those of `slots` that are elsewhere, with their keys, to the shard that has `member`, and
/// returns once they are there. Throws if they are not.
using slot_mover =
    std::function<void(const std::vector<hash_slot>& slots, const node_info& member)>;

/// Throws unless slots can move between these two primaries. `cluster` must outlive the mover.
slot_mover make_slot_mover(drilled_cluster& cluster, const address& first, const address& second);

}  // namespace slotwise::program::drill
