// Keeping the slot map of a real cluster fresh, and the hooks that show and steer it.
#include "support/on_cluster.hpp"

#include <mutex>

namespace slotwise::test {
namespace {

class refresh : public both_clients<on_resharding_cluster> {
protected:
  void refresh_often() {
    settings.refresh_interval = 50ms;
    settings.refresh_min_interval = 10ms;
  }

  static bool refreshes_go_on(const test_client& db, std::uint64_t more = 5) {
    return eventually(
        [&, goal = db.stats().refreshes + more] { return db.stats().refreshes >= goal; });
  }

  // Gossip that is under way can give a node the owner back, so this goes on until none has one.
  void orphan(hash_slot slot) const {
    ASSERT_TRUE(eventually([&] {
      const auto had_owner = [&](local::server* node) {
        return node->try_call({"CLUSTER", "DELSLOTS", std::to_string(to_index(slot))}).text == "OK";
      };
      return std::ranges::count_if(cluster().nodes(), had_owner) == 0;
    }));
  }

  std::mutex mutex;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(refresh);

TEST_P(refresh, notices_a_change_with_no_traffic_and_tells_the_hook_only_of_changes) {
  std::vector<std::shared_ptr<const topology>> seen;
  settings.on_topology = [&](const auto& map) {
    const std::lock_guard lock(mutex);
    seen.push_back(map);
  };
  refresh_often();
  auto db = connect(settings);
  ASSERT_TRUE(refreshes_go_on(db));
  const hash_slot slot = slot_of(key_in(0));
  cluster().migrate({slot, slot}, 1);
  ASSERT_TRUE(refreshes_go_on(db));
  db.close();

  const std::lock_guard lock(mutex);
  ASSERT_GE(seen.size(), 2U);
  EXPECT_EQ(seen.front()->owner(slot)->primary.endpoint, primary(0).address());
  EXPECT_EQ(seen.back()->owner(slot)->primary.endpoint, primary(1).address());
  for (std::size_t i = 1; i < seen.size(); ++i) EXPECT_FALSE(*seen[i] == *seen[i - 1]);
  EXPECT_EQ(db.stats().moved, 0U);
}

TEST_P(refresh, is_not_held_up_by_frozen_nodes) {
  refresh_often();
  settings.timeout = 5min;
  settings.stall_after = 100ms;
  auto db = connect(settings);
  primary(0).freeze();
  primary(1).freeze();
  EXPECT_TRUE(refreshes_go_on(db, 15));
}

TEST_P(refresh, survives_hooks_that_throw) {
  settings.on_topology = [](const auto&) { throw std::runtime_error("a bug"); };
  settings.on_log = [](const log_event&) { throw std::runtime_error("another"); };
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.get(key_in(0))));
  primary(0).call({"CLIENT", "KILL", "TYPE", "normal"});
  EXPECT_TRUE(succeeded(db.get(key_in(0))));
}

TEST_P(refresh, logs_trouble_with_the_node_and_without_the_key) {
  std::string warnings;
  settings.on_log = [&](const log_event& event) {
    const std::lock_guard lock(mutex);
    if (event.level == log_level::warning) warnings += event.node + ' ' + event.message + '\n';
  };
  settings.stall_after = 20ms;
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.get(key_in(0))));
  primary(0).freeze();
  EXPECT_FALSE(db.exec(cmd::get(key_in(0)).timeout(100ms)));
  EXPECT_TRUE(eventually([&] {
    const std::lock_guard lock(mutex);
    return bool(mentions(warnings, primary(0).address().to_string()));
  }));
  db.close();
  EXPECT_FALSE(mentions(warnings, key_in(0)));
}

TEST_P(refresh, remap_changes_what_is_dialled_and_not_what_nodes_are_called) {
  const local::relay forwarded(primary(1).address());
  divert(settings, primary(1).address(), forwarded);
  settings.seeds = {primary(1).address()};
  auto db = connect(settings);
  EXPECT_TRUE(succeeded(db.set(key_in(1), "v")));
  EXPECT_EQ(forwarded.connections_accepted(), 2U) << "one as a seed, and one as a node";
  EXPECT_EQ(db.route(key_in(1))->node, primary(1).address());
  EXPECT_EQ(db.exec(cmd::incr(key_in(1))).error().node(), primary(1).address().to_string());
}

TEST_P(refresh, dials_a_small_cluster_up_front_and_a_large_one_on_first_use) {
  settings.seeds = {primary(0).address()};
  settings.name = "eager";
  const auto eager = connect(settings);
  settings.name = "lazy";
  settings.eager_nodes = 2;
  auto lazy = connect(settings);
  EXPECT_TRUE(eventually([&] { return connections_named(primary(2), "eager") == 1; }));
  EXPECT_TRUE(succeeded(lazy.get(key_in(1))));
  EXPECT_EQ(connections_named(primary(2), "lazy"), 0U);
}

TEST_P(refresh, a_slot_without_an_owner_fails_only_its_keys_and_heals) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CLUSTER DELSLOTS");
  const auto keys = keys_in(0, 2);
  orphan(slot_of(keys[0]));
  auto db = connect(settings);
  EXPECT_TRUE(
      failed(db.exec(cmd::set(keys[0], "v").timeout(200ms)), errc::no_owner, delivery::not_sent));
  EXPECT_TRUE(failed(db.route(keys[0]), errc::no_owner));
  EXPECT_TRUE(succeeded(db.set(keys[1], "v")));
  // The second opinion on the partial map must be over, or that would find the new owner.
  ASSERT_TRUE(eventually([&] { return cluster_calls_of("cluster|slots") >= 2; }));
  primary(0).call({"CLUSTER", "ADDSLOTS", std::to_string(to_index(slot_of(keys[0])))});
  EXPECT_TRUE(eventually([&] { return db.set(keys[0], "v").has_value(); }));
}

TEST_P(refresh, adopts_nothing_from_another_cluster_that_took_over_an_address) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CLUSTER ADDSLOTS");
  refresh_often();
  auto db = connect(settings);
  primary(0).kill();
  local::server stranger({.engine = test_engine(), .port = primary(0).port(), .clustered = true});
  stranger.call({"CLUSTER", "ADDSLOTSRANGE", "0", "16383"});
  ASSERT_TRUE(eventually([&] {
    EXPECT_EQ(db.topology()->shards().size(), 3U);
    return stranger.call({"CLUSTER", "INFO"}).field("cluster_state") == "ok";
  }));
  ASSERT_TRUE(refreshes_go_on(db, 10));
  EXPECT_FALSE(db.exec(cmd::set(key_in(0), "v").timeout(300ms)));
  EXPECT_TRUE(succeeded(db.set(key_in(1), "v")));
  EXPECT_EQ(stranger.call({"DBSIZE"}).integer, 0);
}

}  // namespace
}  // namespace slotwise::test
