// Who holds which slot, as one server of the model believes it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <slotwise/topology.hpp>

namespace slotwise::sim {

inline constexpr std::array<const char*, 3> zones = {"az-a", "az-b", "az-c"};

struct cluster_shape {
  std::size_t shards = 3;
  std::size_t copies = 2;        ///< Of each shard, the primary included; in different zones.
  std::size_t spare_shards = 0;  ///< Further ones, which start without slots.
};

/// Servers are numbered shard by shard, and never change their shard.
struct layout {
  /// Divides the slots evenly. The first server of each shard is its primary.
  explicit layout(cluster_shape shape);

  std::size_t shard_of(std::size_t server) const { return server / copies; }
  bool is_primary(std::size_t server) const { return primaries[shard_of(server)] == server; }
  std::size_t primary_of(hash_slot slot) const { return primaries[owners[to_index(slot)]]; }

  /// The answer to CLUSTER SLOTS, leaving out the shards from `shard_limit` on.
  std::string slots_reply(bool resp3, bool with_zones, std::size_t shard_limit) const;

  std::uint64_t epoch = 0;
  std::size_t copies;
  std::vector<node_info> members;
  std::vector<bool> failed;            ///< A replica that has is left out of the map.
  std::vector<std::size_t> primaries;  ///< By shard.
  std::vector<std::uint16_t> owners;   ///< By slot: the shard.
};

/// Different for each `serial`.
node_id make_node_id(std::size_t serial);
address make_address(std::size_t serial);

/// A short key that hashes to `slot`, and can serve as a hash tag.
const std::string& key_in(hash_slot slot);

}  // namespace slotwise::sim
