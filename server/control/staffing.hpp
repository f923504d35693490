// Which nodes the controller puts in shards, and takes out, unasked.
#pragma once

#include "server/control/review.hpp"

namespace slotwise::control {

/// Gives spares to shards that lack replicas, drops replicas that cannot return, and forgets
/// retired nodes. Its cost is in proportion to the cluster.
void review_staffing(review& r, outbox& out);

/// Makes `node`, which has no `placement_problem`, a replica in `shard`, as part of `made`.
void add_replica(const cluster_state& state, change& made, shard_record& shard,
                 const std::string& node);

void remove_replica(const cluster_state& state, change& made, shard_record& shard,
                    const std::string& node, standing becomes);

}  // namespace slotwise::control
