// Which copy of a shard serves a read, as the servers themselves count it.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

class read_policies : public both_clients<on_replicated_cluster> {
protected:
  // Reads a key of the first shard `count` times, and tells how many of those `node` served.
  std::int64_t reads_served_by(local::server& node, test_client& db, int count = 100) {
    const auto before = calls_of(node, "get");
    const std::string key = key_in(0);
    for (int i = 0; i < count; ++i) EXPECT_TRUE(succeeded(db.get(key)));
    return calls_of(node, "get") - before;
  }

  test_client connect_to_every_node() {
    auto db = connect(settings);
    await_connections(db);
    return db;
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(read_policies);

TEST_P(read_policies, primary_reads_only_the_primary_even_when_it_is_frozen) {
  settings.stall_after = 20ms;
  auto db = connect(settings);
  EXPECT_EQ(reads_served_by(primary(0), db), 100);
  primary(0).freeze();
  EXPECT_TRUE(failed(db.exec(cmd::get(key_in(0)).timeout(200ms)), errc::timeout));
  EXPECT_EQ(cluster_calls_of("get"), 0);
}

TEST_P(read_policies, zone_that_no_node_is_in_gets_a_warning) {
  const auto warned = std::make_shared<std::atomic<bool>>(false);
  settings.on_log = [warned](const log_event& event) {
    if (event.message.starts_with("no node is in zone az-typo")) *warned = true;
  };
  read_from_zone("az-typo");
  auto db = connect(settings);
  EXPECT_TRUE(eventually([&] { return warned->load(); }));
}

TEST_P(read_policies, replica_spreads_reads_over_the_replicas_and_leaves_writes_to_the_primary) {
  settings.read = read_policy::replica;
  auto db = connect_to_every_node();
  EXPECT_TRUE(succeeded(db.set(key_in(0), "v")));
  EXPECT_EQ(reads_served_by(primary(0), db, 200), 0);
  EXPECT_GT(calls_of(cluster().replica(0, 0), "get"), 40);
  EXPECT_GT(calls_of(cluster().replica(0, 1), "get"), 40);
  EXPECT_EQ(db.stats().moved, 0U);
}

TEST_P(read_policies, replica_falls_back_on_the_primary) {
  settings.read = read_policy::replica;
  auto db = connect_to_every_node();
  cluster().replica(0, 0).kill();
  cluster().replica(0, 1).kill();
  EXPECT_EQ(reads_served_by(primary(0), db), 100);
}

TEST_P(read_policies, of_a_call_or_a_batch_override_the_clients) {
  store(key_in(0), "v");
  auto db = connect_to_every_node();
  EXPECT_TRUE(gave(db.exec(cmd::get(key_in(0)).read(read_policy::replica)), "v"));
  EXPECT_TRUE(all_succeeded(db.exec(cmd::get_each(keys_in(0, 9)).read(read_policy::replica))));
  EXPECT_EQ(calls_of(primary(0), "get"), 0);
  EXPECT_EQ(db.route(key_in(0), read_policy::replica)->role, node_role::replica);

  settings.read = read_policy::replica;
  EXPECT_TRUE(gave(connect(settings).exec(cmd::get(key_in(0)).read(read_policy::primary)), "v"));
  EXPECT_EQ(calls_of(primary(0), "get"), 1);
}

TEST_P(read_policies, zone_keeps_every_read_in_the_zone) {
  read_from_zone("az-b");
  auto db = connect_to_every_node();
  ASSERT_TRUE(all_succeeded(db.exec(cmd::get_each(numbered_keys(600)))));
  std::int64_t in_zone = 0;
  for (std::size_t shard = 0; shard < 3; ++shard)
    in_zone += calls_of(copy_in(shard, "az-b"), "get");
  EXPECT_EQ(in_zone, 600);
  EXPECT_EQ(db.stats().traffic_to(locality::local).reads, 600U);
  EXPECT_EQ(db.stats().traffic_to(locality::cross_zone).reads, 0U);
  EXPECT_EQ(db.route("k")->zone, "az-b");
  EXPECT_TRUE(mentions(db.route("k")->reason, "zone"));
}

TEST_P(read_policies, zone_spills_over_when_its_copy_dies_and_comes_back) {
  // Nodes leave a restarted replica out of their maps for a while, and only a routine refresh can
  // notice that it is back.
  settings.refresh_interval = 500ms;
  read_from_zone("az-b");
  auto db = connect_to_every_node();
  local::server& ours = copy_in(0, "az-b");
  ours.kill();
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(succeeded(db.get(key_in(0))));
  EXPECT_GE(db.stats().traffic_to(locality::cross_zone).reads, 100U);
  ours.restart();
  cluster().wait_until_ready();
  EXPECT_TRUE(eventually([&] { return reads_served_by(ours, db) == 100; }));
}

TEST_P(read_policies, zone_moves_reads_off_a_frozen_copy_even_those_already_sent) {
  store(key_in(0), "v");
  read_from_zone("az-b");
  settings.stall_after = 200ms;
  auto db = connect_to_every_node();
  local::server& ours = copy_in(0, "az-b");
  ASSERT_TRUE(eventually([&] { return reads_served_by(ours, db) == 100; }));
  ours.freeze();
  // Far more than the retry budget, which these do not draw on.
  for (const auto& value : db.exec(cmd::get_each(std::vector(1000, key_in(0))))) {
    ASSERT_TRUE(gave(value, "v"));
  }
  EXPECT_GE(db.stats().rerouted_reads, 1000U);
  EXPECT_NE(db.route(key_in(0))->node, ours.address());
  ours.thaw();
  EXPECT_TRUE(eventually([&] { return reads_served_by(ours, db) == 100; }));
}

TEST_P(read_policies, zone_rules_override_what_the_nodes_announce) {
  local::server& chosen = cluster().replica(0, 1);
  settings.read = read_policy::zone;
  settings.zone = "here";
  settings.zones = {{chosen.address().to_string(), "here"}, {"127.0.0.0/8", "there"}};
  auto db = connect_to_every_node();
  EXPECT_EQ(reads_served_by(chosen, db), 100);
  EXPECT_EQ(db.route(key_in(1))->zone, "there");
}

TEST_P(read_policies, zone_is_learnt_from_cluster_shards_when_cluster_slots_is_denied) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  for (auto* node : cluster().nodes()) {
    node->call({"ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all", "-cluster|slots"});
  }
  read_from_zone("az-c");
  settings.auth = credentials("app", "pw");
  auto db = connect_to_every_node();
  EXPECT_EQ(db.topology()->node_count(), 9U);
  EXPECT_EQ(reads_served_by(copy_in(0, "az-c"), db), 100);
}

TEST_P(read_policies, nearest_follows_the_copy_that_answers_fastest) {
  local::relay to_primary(primary(0).address());
  local::relay to_first(cluster().replica(0, 0).address());
  local::relay to_second(cluster().replica(0, 1).address());
  divert(settings, primary(0).address(), to_primary);
  divert(settings, cluster().replica(0, 0).address(), to_first);
  divert(settings, cluster().replica(0, 1).address(), to_second);
  to_primary.set_delay(150ms);
  to_first.set_delay(30ms);
  settings.read = read_policy::nearest;
  auto db = connect_to_every_node();
  EXPECT_TRUE(eventually([&] { return reads_served_by(cluster().replica(0, 1), db, 20) >= 18; }));
  to_second.set_delay(150ms);
  EXPECT_TRUE(eventually([&] { return reads_served_by(cluster().replica(0, 0), db, 5) == 5; }));
}

TEST_P(read_policies, readonly_is_restored_on_a_new_connection) {
  read_from_zone("az-b");
  auto db = connect_to_every_node();
  local::server& ours = copy_in(0, "az-b");
  ASSERT_EQ(reads_served_by(ours, db), 100);
  ours.call({"CLIENT", "KILL", "TYPE", "normal"});
  EXPECT_TRUE(eventually([&] { return reads_served_by(ours, db) == 100; }));
  EXPECT_EQ(db.stats().moved, 0U);
}

}  // namespace
}  // namespace slotwise::test
