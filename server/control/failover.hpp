// The controller's care of one shard: failover, and the health that clients are shown.
#pragma once

#include <optional>

#include "server/control/review.hpp"

namespace slotwise::control {

/// What the controller remembers of a shard between reviews.
struct shard_memory {
  std::uint64_t failover = 0;
  time_point failover_seen_at;
  bool complained = false;
  std::optional<time_point> worse_since;  ///< Some replica has been less well than is shown.
};

/// The shard's next step, if it is due one.
std::optional<change> review_shard(review& r, const std::string& id,
                                   const stored<shard_record>& shard, shard_memory& memory);

}  // namespace slotwise::control
