// Until when a primary may acknowledge writes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/control/turn.hpp"

namespace slotwise::control {

/// For one term.
///
/// Any replica could become the successor, so each must be ruled out: by its own promise, or else
/// by the primary's lease. etcd can end a lease early, and a successor that allowed for that would
/// always wait a whole lease more. So the primary pledges, in etcd, not to count on its lease for
/// those replicas that are promising; it counts on it again only once it has withdrawn that.
class fence_keeper {
public:
  /// `followers` are of this term. `lease_until` is `min` unless the lease is known to rule out a
  /// failover. `settled` is the pledge for this term that etcd has, if that is certain.
  time_point step(const turn& t, const shard_record& shard,
                  const std::vector<replication::follower_status>& followers,
                  time_point lease_until, const pledge_record* settled);

  /// What to pledge. The last `step` already keeps to it.
  const std::vector<std::string>& bound_to() const noexcept { return wanted_; }

private:
  std::vector<std::string> wanted_;
  std::set<std::string> maybe_pledged_;
  std::map<std::string, time_point> dropped_at_;
};

}  // namespace slotwise::control
