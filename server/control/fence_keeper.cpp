// Weighs a primary's lease and its replicas' promises.
#include "server/control/fence_keeper.hpp"

#include <algorithm>

namespace slotwise::control {

time_point fence_keeper::step(const turn& t, const shard_record& shard,
                              const std::vector<replication::follower_status>& followers,
                              time_point lease_until, const pledge_record* settled) {
  const milliseconds length = t.state.lease();
  if (settled != nullptr) maybe_pledged_ = {settled->bound_to.begin(), settled->bound_to.end()};
  // So that a link that comes and goes does not keep etcd busy.
  std::erase_if(dropped_at_, [&](const auto& drop) { return t.now >= drop.second + length / 3; });

  const std::vector<std::string> before = std::exchange(wanted_, {});
  time_point until = time_point::max();
  for (const replica_record& replica : shard.replicas) {
    const auto follower =
        std::ranges::find(followers, node_id{replica.id}, &replication::follower_status::id);
    const bool promised = follower != followers.end() && follower->promise_asked_at != time_point();

    // Withdrawn early enough for etcd to have it before the last promise runs out.
    if (promised && follower->connected && !dropped_at_.contains(replica.id) &&
        !t.reached(follower->promise_asked_at + length * 2 / 5)) {
      wanted_.push_back(replica.id);
      maybe_pledged_.insert(replica.id);
    } else if (std::ranges::find(before, replica.id) != before.end()) {
      dropped_at_[replica.id] = t.now;
    }

    time_point ruled_out =
        promised ? follower->promise_asked_at + with_margin(length) : time_point::min();
    if (!maybe_pledged_.contains(replica.id)) ruled_out = std::max(ruled_out, lease_until);
    until = std::min(until, ruled_out);
  }
  return until;
}

}  // namespace slotwise::control
