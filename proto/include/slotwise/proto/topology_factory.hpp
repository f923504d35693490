// Making the topologies of servers that are no cluster.
#pragma once

#include <memory>
#include <vector>

#include <slotwise/topology.hpp>

namespace slotwise::proto {

struct topology_factory {
  static topology standalone(shard whole);

  /// Of independent servers, whose slots are the client's own invention.
  static topology independent(std::vector<shard> shards,
                              std::shared_ptr<const key_placement> placement);

  /// One of the same kind as `model`, with other shards.
  static topology like(const topology& model, std::vector<shard> shards);
};

}  // namespace slotwise::proto
