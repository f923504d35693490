// The cluster that the tests of pub/sub, the near cache and tracing share, and ways to change it.
#pragma once

#include "integration/on_changing_cluster.hpp"

#include <string>

namespace slotwise::test {

class on_pushing_cluster : public on_changing_cluster {
protected:
  local::server& owner_of(const std::string& key) const { return primary(cluster().shard_of(key)); }

  /// Moves the key's slot to the next shard.
  void move_on(const std::string& key) const {
    move_slot_of(key, (cluster().shard_of(key) + 1) % 3);
  }

  /// Kills a primary, and promotes its replica.
  void kill_and_replace(local::server& victim) const {
    for (std::size_t shard = 0; shard < cluster().shard_count(); ++shard) {
      if (&primary(shard) != &victim) continue;
      // slotwise-server has no takeover, and this cluster's leases are long.
      const bool hands_over = test_engine().is_slotwise();
      if (hands_over) fail_over(shard);
      victim.kill();
      if (!hands_over) replica(shard).call({"CLUSTER", "FAILOVER", "TAKEOVER"});
      return cluster().wait_until_ready();
    }
    FAIL() << victim.address().to_string() << " is no primary";
  }
};

}  // namespace slotwise::test
