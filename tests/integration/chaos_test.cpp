// A real cluster is broken and reshaped under load. No reply may be wrong, and no write run twice.
#include "support/checked_load.hpp"
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

constexpr slot_range range(int first, int last) {
  return {static_cast<hash_slot>(first), static_cast<hash_slot>(last)};
}

class chaos : public needs_engine {
protected:
  void start(local::cluster_options shape) {
    shape.node.engine = test_engine();
    cluster.emplace(std::move(shape));
    // Only the limits that a busy test machine could trip are changed from their defaults.
    load.emplace(options::parse(cluster->url() +
                                "?timeout=30s&connect_timeout=30s&stall_after=10s&slow_factor=0")
                     .value());
    ASSERT_TRUE(load->runs_cleanly());
  }

  void expect_recovery() {
    EXPECT_TRUE(load->runs_cleanly()) << ::testing::PrintToString(load->failures());
    load->stop_and_audit();
  }

  void expect_no_failed_call() {
    expect_recovery();
    EXPECT_EQ(load->failures(), std::set<std::string>());
    EXPECT_GT(load->redirects(), 0U) << "the load never met the change";
  }

  // Replication is asynchronous, so the server itself would lose the last acknowledged writes.
  // Holding writes back until the replica has them leaves only the client to blame for a loss.
  static void kill_once_replicated(local::server& primary, local::server& replica) {
    primary.call({"CLIENT", "PAUSE", "60000", "WRITE"});
    const auto offset = std::stoll(primary.info("master_repl_offset"));
    EXPECT_TRUE(
        eventually([&] { return std::stoll(replica.info("master_repl_offset")) >= offset; }));
    primary.kill();
  }

  std::optional<local::cluster> cluster;
  std::optional<checked_load> load;
};

TEST_F(chaos, a_killed_primary_is_replaced_and_returns_as_a_replica) {
  start({.replicas = 1, .node_timeout = 2s});
  local::server& victim = cluster->primary(0);
  local::server& heir = cluster->replica(0);
  ASSERT_EQ(cluster->shard_of("bar"), 0U);
  kill_once_replicated(victim, heir);

  ASSERT_TRUE(eventually([&] { return heir.info("role") == "master"; }, 60s));
  const auto promoted = std::chrono::steady_clock::now();
  EXPECT_TRUE(eventually([&] { return load->blocking_client().set("bar", "v").has_value(); }));
  RecordProperty("ms_from_promotion_to_first_write",
                 static_cast<int>((std::chrono::steady_clock::now() - promoted) / 1ms));

  victim.restart();
  cluster->wait_until_ready();
  EXPECT_EQ(&cluster->replica(0), &victim);
  expect_recovery();
  EXPECT_FALSE(load->failures().empty()) << "the load never met the fault";
}

TEST_F(chaos, planned_failovers_fail_no_call) {
  start({.replicas = 1});
  for (const std::size_t shard : {0, 1, 2}) {
    cluster->fail_over(cluster->replica(shard));
    ASSERT_TRUE(load->runs_cleanly());
  }
  expect_no_failed_call();
}

TEST_F(chaos, resharding_key_by_key_fails_no_call) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  start({.replicas = 1});
  cluster->migrate(range(0, 499), 1);
  cluster->migrate(range(250, 499), 2);
  expect_no_failed_call();
}

TEST_F(chaos, atomic_slot_migration_fails_no_call) {
  if (!test_engine().migrates_atomically()) {
    GTEST_SKIP() << test_engine().name() << " has no CLUSTER MIGRATESLOTS";
  }
  start({.replicas = 1});
  cluster->migrate_atomically(range(0, 2999), 1);
  ASSERT_TRUE(load->runs_cleanly());
  cluster->migrate_atomically(range(1000, 1999), 2);
  expect_no_failed_call();
}

TEST_F(chaos, a_shard_is_added_and_removed) {
  start({.replicas = 1});
  const auto nodes_known = [&] { return load->blocking_client().stats().nodes.size(); };
  const std::size_t added = cluster->add_shard();
  cluster->migrate(range(0, 299), added);
  ASSERT_TRUE(load->runs_cleanly());
  EXPECT_TRUE(eventually([&] { return nodes_known() == 8; }));
  EXPECT_EQ(load->failures(), std::set<std::string>());

  cluster->remove_shard(added, 2);
  EXPECT_TRUE(eventually([&] { return nodes_known() == 6; }));
  expect_recovery();
}

TEST_F(chaos, every_node_is_killed_and_restarted) {
  // A node appends to its file before it answers, so that even kill -9 loses no acknowledged write.
  local::server_options durable{.config = {"appendonly yes", "appendfsync no"}};
  if (test_engine().is_slotwise()) durable = {.flags = {"--fsync", "always"}};
  start({.node = durable, .node_timeout = test_engine().is_slotwise() ? 5s : 15s});
  for (auto* node : cluster->nodes()) node->kill();
  ASSERT_TRUE(eventually([&] { return !load->failures().empty(); }));
  for (auto* node : cluster->nodes()) node->restart();
  cluster->wait_until_ready();
  expect_recovery();
}

}  // namespace
}  // namespace slotwise::test
