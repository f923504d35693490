// WAIT and WAITAOF behind the writes that they confirm.
#include <slotwise/mixed_batch.hpp>
#include <slotwise/transaction.hpp>
#include <slotwise/wait.hpp>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

using confirmations = both_clients<on_changing_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(confirmations);

TEST_P(confirmations, come_only_when_the_replica_has_the_write_and_delay_no_other_call) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  replica(0).freeze();
  auto awaited = db.start(cmd::wait(cmd::incr(key), 1, wait_forever));
  ASSERT_TRUE(eventually([&] { return gave(db.get(key), "1"); }));

  const auto hasty = db.exec(cmd::wait(cmd::incr(key), 1, 20ms));
  EXPECT_TRUE(gave(hasty.outcome, 2));
  EXPECT_TRUE(failed(hasty.confirmation, errc::timeout, delivery::executed));
  EXPECT_TRUE(mentions(hasty.confirmation, "only 0 of 1 replicas"));

  replica(0).thaw();
  const auto [count, confirmation] = awaited.get();
  EXPECT_TRUE(gave(count, 1));
  EXPECT_TRUE(succeeded(confirmation));
}

TEST_P(confirmations, of_a_batch_take_one_wait_for_each_primary_that_was_written) {
  auto db = connect(settings);
  batch<void> writes;
  EXPECT_TRUE(succeeded(db.exec(cmd::wait(writes, 1, 30s)).confirmation));
  for (const std::size_t shard : {0, 1}) {
    for (const auto& key : keys_in(shard, 20)) writes.add(cmd::set(key, "v"));
  }
  const auto written = db.exec(cmd::wait(writes, 1, 30s));
  EXPECT_TRUE(all_succeeded(written.outcome));
  EXPECT_TRUE(succeeded(written.confirmation));
  for (const std::size_t shard : {0, 1, 2})
    EXPECT_EQ(calls_of(primary(shard), "wait"), shard < 2 ? 1 : 0);

  replica(1).freeze();
  const auto behind = db.exec(cmd::wait(writes, 1, 20ms)).confirmation;
  EXPECT_TRUE(failed(behind, errc::timeout, delivery::executed));
}

TEST_P(confirmations, fail_with_the_first_write_that_does) {
  auto db = connect(settings);
  const auto written =
      db.exec(cmd::wait(cmd::batch_of(cmd::set("k", "word"), cmd::incr("k")), 1, 30s));
  EXPECT_TRUE(succeeded(std::get<0>(written.outcome)));
  EXPECT_TRUE(failed(written.confirmation, errc::server_error, delivery::rejected));

  const auto inside = db.exec(cmd::wait(cmd::transaction(cmd::incr("k")), 1, 30s));
  EXPECT_TRUE(failed(inside.confirmation, errc::server_error, delivery::rejected));
}

TEST_P(confirmations, follow_their_writes_through_a_resharding_and_a_failover) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  move_slot_of(key, 1);
  primary(0).call({"CONFIG", "RESETSTAT"});
  EXPECT_TRUE(succeeded(db.exec(cmd::wait(cmd::incr(key), 1, 30s)).confirmation));
  EXPECT_EQ(calls_of(primary(0), "wait"), 0);
  EXPECT_EQ(calls_of(primary(1), "wait"), 1);

  fail_over(1);
  const auto after = db.exec(cmd::wait(cmd::incr(key), 1, 30s));
  EXPECT_TRUE(gave(after.outcome, 2));
  EXPECT_TRUE(succeeded(after.confirmation));
  EXPECT_EQ(calls_of(primary(1), "wait"), 1);
}

TEST_P(confirmations, are_never_asked_for_on_another_connection) {
  auto db = connect(settings);
  // The first write is answered, and loses its connection while the second keeps the round going.
  primary(1).freeze();
  auto awaited =
      db.start(cmd::wait(cmd::batch_of(cmd::set(key_in(0), "v"), cmd::incr(key_in(1))), 1, 30s));
  const auto first = [&] { return db.stats_of(primary(0).address()); };
  ASSERT_TRUE(eventually([&] { return first().count(outcome::ok) == 1; }));
  primary(0).call({"CLIENT", "KILL", "TYPE", "normal"});
  primary(1).thaw();
  EXPECT_TRUE(failed(awaited.get().confirmation, errc::connection_lost, delivery::executed));
  EXPECT_EQ(calls_of(primary(0), "wait"), 0);
}

TEST_P(confirmations, that_lack_a_connection_wait_for_one_and_let_their_slot_go_on) {
  settings.max_dedicated_connections = 1;
  auto db = connect(settings);
  const std::string key = key_in(0);
  replica(0).freeze();
  auto first = db.start(cmd::wait(cmd::incr(key), 1, 30s));
  auto second = db.start(cmd::wait(cmd::incr(key), 1, 30s));
  EXPECT_TRUE(gave(db.get(key), "1"));
  const auto hasty = db.exec(cmd::wait(cmd::incr(key).timeout(200ms), 1, 30s));
  EXPECT_TRUE(failed(hasty.outcome, errc::timeout, delivery::not_sent));
  replica(0).thaw();
  EXPECT_TRUE(succeeded(first.get().confirmation));
  EXPECT_TRUE(gave(second.get().outcome, 2));
}

TEST_P(confirmations, are_refused_at_once_where_no_connection_is_allowed) {
  settings.max_dedicated_connections = 0;
  const auto refused = connect(settings).exec(cmd::wait(cmd::incr("n"), 1, 30s));
  EXPECT_TRUE(failed(refused.outcome, errc::overloaded, delivery::not_sent));
}

TEST_P(confirmations, alone_are_enough_to_notice_a_frozen_node) {
  settings.stall_after = 50ms;
  auto db = connect(settings);
  const std::string key = key_in(0);
  const auto state = [&] { return db.route(key)->state; };
  ASSERT_TRUE(eventually([&] {
    return db.exec(cmd::wait(cmd::incr(key), 1, 30s)).confirmation &&
           state() == node_state::healthy;
  }));
  primary(0).freeze();
  auto stuck = db.start(cmd::wait(cmd::incr(key), 1, 30s));
  EXPECT_TRUE(eventually([&] { return state() == node_state::suspect; }));
  primary(0).thaw();
  EXPECT_TRUE(succeeded(stuck.get().confirmation));
}

TEST_P(confirmations, of_a_transaction_can_wait_for_the_disk) {
  SLOTWISE_SKIP_ON_OUR_SERVER("WAITAOF");
  if (!test_engine().at_least(7, 2)) GTEST_SKIP() << "WAITAOF came with version 7.2";
  const local::server alone(
      {.engine = test_engine(), .config = {"appendonly yes", "appendfsync always"}});
  auto db = connect(patient_options(alone.address()));
  const auto both = cmd::transaction(cmd::incr("a"), cmd::incr("b"));
  EXPECT_TRUE(succeeded(
      db.exec(cmd::wait_aof(both, aof_scope::primary_and_replicas, 0, 30s)).confirmation));
  EXPECT_TRUE(mentions(db.exec(cmd::wait_aof(both, aof_scope::replicas, 1, 1ms)).confirmation,
                       "only 0 of 1"));
}

}  // namespace
}  // namespace slotwise::test
