// MOVED, ASK and TRYAGAIN from real nodes whose slots are on the move.
#include "support/on_cluster.hpp"
#include "support/repeating.hpp"

#include <atomic>

namespace slotwise::test {
namespace {

using redirects = both_clients<on_resharding_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(redirects);

TEST_P(redirects, moved_is_followed_and_remembered_without_waiting_for_a_refresh) {
  settings.refresh_min_interval = 1min;
  settings.retry_budget = 0;
  settings.retry_reserve = 0;
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "v");
  move_slot(slot_of(key), 1);
  for (int i = 0; i < 5; ++i) EXPECT_TRUE(gave(db.get(key), "v"));
  EXPECT_EQ(db.stats().moved, 1U);
  EXPECT_EQ(db.route(key)->node, primary(1).address());
}

TEST_P(redirects, keep_the_order_of_a_keys_commands) {
  local::relay path(primary(0).address());
  divert(settings, primary(0).address(), path);
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.get(key)));
  move_slot(slot_of(key), 1);
  // When the first MOVED arrives, later commands are still on their way to the old owner.
  path.set_delay(50ms);
  std::vector<std::future<result<std::int64_t>>> counts;
  for (int i = 0; i < 200; ++i) {
    counts.push_back(db.start(cmd::incr(key)));
    std::this_thread::sleep_for(500us);
  }
  for (int i = 0; i < 200; ++i) ASSERT_TRUE(gave(counts[i].get(), i + 1));
  EXPECT_GT(db.stats().moved, 0U);
}

TEST_P(redirects, ask_finds_the_keys_that_have_left_and_changes_no_map) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const std::string stays = key_in(0);
  const std::string leaves = '{' + stays + "}2";
  db.set(stays, "here");
  cluster().begin_migration(slot_of(stays), 1);

  // Other commands for the target lie in between: each ASKING must stay with its own command.
  batch<std::int64_t> mixed;
  for (int i = 0; i < 50; ++i) mixed.add(cmd::incr(leaves)).add(cmd::incr(key_in(1)));
  const auto counts = db.exec(mixed);
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(gave(counts[i], i / 2 + 1));
  EXPECT_TRUE(gave(db.get(stays), "here"));
  EXPECT_EQ(db.stats().asked, 50U);
  EXPECT_EQ(db.stats().moved, 0U);
  EXPECT_EQ(db.route(leaves)->node, primary(0).address());
  cluster().finish_migration(slot_of(stays), 1);
}

TEST_P(redirects, tryagain_is_retried_until_the_keys_are_together) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const std::vector keys = {key_in(0), '{' + key_in(0) + "}2"};
  for (const auto& key : keys) db.set(key, "v");
  cluster().begin_migration(slot_of(keys[0]), 1);
  cluster().migrate_keys({keys[0]}, 1);
  auto deleted = db.start(cmd::del(keys));
  EXPECT_TRUE(eventually([&] { return db.stats().retries > 0; }));
  cluster().finish_migration(slot_of(keys[0]), 1);
  EXPECT_TRUE(gave(deleted.get(), 2));
}

TEST_P(redirects, resend_only_their_part_of_a_batch_and_wait_for_no_other_node) {
  auto db = connect(settings);
  const auto keys = keys_in(0, 2);
  batch<std::int64_t> counts;
  counts.add(cmd::incr(key_in(2))).add(cmd::incr(keys[0])).add(cmd::incr(keys[1]));
  counts.add(cmd::incr_by(keys[0], 10));
  move_slot(slot_of(keys[0]), 1);
  primary(2).freeze();
  auto started = db.start(counts);
  EXPECT_TRUE(eventually([&] { return primary(1).call({"GET", keys[0]}).text == "11"; }));
  primary(2).thaw();
  const auto outcomes = started.get();
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(gave(outcomes[i], 1));
  EXPECT_TRUE(gave(outcomes[3], 11));
  EXPECT_EQ(cluster_calls_of("incr"), 3);
}

TEST_P(redirects, for_500_slots_under_load_cause_no_error_and_two_map_queries_a_second) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  const auto start = std::chrono::steady_clock::now();
  auto db = connect(settings);
  const auto keys = keys_in(0, 500);
  batch<std::int64_t> round;
  for (const auto& key : keys) round.add(cmd::incr(key));
  std::atomic<int> rounds = 0;
  repeating load(2, [&](auto) {
    EXPECT_TRUE(all_succeeded(db.exec(round)));
    std::this_thread::sleep_for(10ms);  // Leaves the servers some CPU for the migration.
    ++rounds;
  });
  for (const auto& key : keys) {
    move_slot(slot_of(key), 1);
    std::this_thread::sleep_for(3ms);
  }
  load.stop();
  for (const auto& count : db.exec(round)) ASSERT_TRUE(gave(count, rounds + 1));

  const auto queries = cluster_calls_of("cluster|slots") + cluster_calls_of("cluster|shards");
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  EXPECT_GT(queries, 1);
  EXPECT_LE(static_cast<double>(queries), 1 + 2 * elapsed.count());
  EXPECT_GT(db.stats().refreshes_requested, db.stats().refreshes);
}

}  // namespace
}  // namespace slotwise::test
