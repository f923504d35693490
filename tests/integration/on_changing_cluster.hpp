// The fixture of the tests that run work of every kind through failovers and reshardings.
#pragma once

#include "support/on_cluster.hpp"
#include "support/test_client_work.hpp"

namespace slotwise::test {

/// Three shards with a replica each.
class on_changing_cluster : public on_cluster {
protected:
  on_changing_cluster() : on_cluster(1, true) {}

  local::server& replica(std::size_t shard) const { return cluster().replica(shard); }

  void await_replica(std::size_t shard) const {
    // Our server confirms nothing while an answer is owed on writes from before a failover.
    primary(shard).call({"WAIT", "0", "0"});
    // WAIT counts from the connection's last write.
    primary(shard).call({"SET", '{' + key_in(shard) + "}mark", ""});
    primary(shard).call({"DEL", '{' + key_in(shard) + "}mark"});
    ASSERT_EQ(primary(shard).call({"WAIT", "1", "15000"}).integer, 1);
  }

  /// Without a vote, since Redis grants few of those within a node timeout.
  void fail_over(std::size_t shard) const {
    local::server& successor = replica(shard);
    if (test_engine().is_slotwise()) return cluster().fail_over(successor);
    await_replica(shard);
    successor.call({"CLUSTER", "FAILOVER", "TAKEOVER"});
    await_promotion(successor, shard);
  }

  void await_promotion(const local::server& successor, std::size_t shard) const {
    ASSERT_TRUE(eventually([&] {
      cluster().wait_until_ready();
      return &primary(shard) == &successor;
    }));
  }

  void move_slot_of(const std::string& key, std::size_t to) const {
    cluster().migrate({slot_of(key), slot_of(key)}, to);
  }
};

/// Another key in the slot of `key`.
inline std::string beside(const std::string& key, std::size_t number = 2) {
  return '{' + key + '}' + std::to_string(number);
}

}  // namespace slotwise::test
