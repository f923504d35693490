// The CPU time that the core itself spends, on the real clock, with servers that answer at once.
#pragma once

#include <cstddef>

#include "sim/model/layout.hpp"
#include "sim/model/world.hpp"

namespace slotwise::sim {

/// The median, from dialling a node to routing by its map. With `changing`, half of the shards have
/// a new primary each time.
duration cost_of_refresh(cluster_shape shape, bool changing);

struct call_pattern {
  std::size_t in_flight = 1;
  std::size_t shards_used = SIZE_MAX;  ///< Keys are drawn at random from that many.
};

/// The mean, from building a GET to holding its 100-byte value.
duration cost_of_call(cluster_shape shape, call_pattern pattern);

}  // namespace slotwise::sim
