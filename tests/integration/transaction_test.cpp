// MULTI and EXEC, and the WATCH loop.
#include <slotwise/wait.hpp>
#include <slotwise/watch.hpp>

#include <atomic>
#include <functional>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

using transactions = both_clients<on_changing_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(transactions);

auto count_both(const std::string& first, const std::string& second) {
  return cmd::transaction(cmd::incr(first), cmd::incr(second));
}

TEST_P(transactions, give_each_command_its_own_typed_result) {
  for (const std::uint32_t protocol : {2U, 3U}) {
    settings.protocol = protocol;
    auto db = connect(settings);
    const std::string key = "k" + std::to_string(protocol);
    const auto [stored, wrong, value, missing] =
        db.exec(cmd::transaction(cmd::set(key, "word"), cmd::incr(key), cmd::get(key),
                                 cmd::get(beside(key))))
            .value();
    EXPECT_TRUE(succeeded(stored));
    EXPECT_TRUE(failed(wrong, errc::server_error, delivery::rejected));
    EXPECT_TRUE(gave(value, "word"));
    EXPECT_TRUE(gave(missing, std::nullopt));
  }
}

TEST_P(transactions, of_any_length_share_the_connection_with_other_calls) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  batch<std::int64_t> many;
  EXPECT_TRUE(db.exec(cmd::transaction(many)).value().empty());
  for (int i = 0; i < 5000; ++i) many.add(cmd::incr(key));
  auto before = db.start(cmd::incr(key));
  auto whole = db.start(cmd::transaction(many));
  EXPECT_TRUE(gave(db.exec(cmd::incr(key)), 5002));
  EXPECT_TRUE(gave(before.get(), 1));
  EXPECT_TRUE(gave(whole.get().value().back(), 5001));
  EXPECT_EQ(db.stats_of(primary(0).address()).dials, 1U);
}

TEST_P(transactions, that_cannot_work_are_refused_before_sending) {
  auto db = connect(settings);
  const auto apart = db.exec(count_both("a", "b"));
  EXPECT_TRUE(failed(apart, errc::cross_slot, delivery::not_sent));
  EXPECT_TRUE(mentions(apart, "hash tag"));
  EXPECT_TRUE(mentions(db.exec(cmd::transaction(cmd::db_size()).as<reply>()), "one node"));
  EXPECT_TRUE(mentions(db.exec(cmd::transaction(count_both("a", "a")).as<reply>()), "another"));
  EXPECT_TRUE(mentions(db.exec(cmd::transaction(cmd::call("SELECT", 1)).as<reply>()), "SELECT"));
  EXPECT_EQ(cluster_calls_of("multi"), 0);
}

TEST_P(transactions, with_a_malformed_command_run_nothing_and_say_why) {
  auto db = connect(settings);
  const auto outcome =
      db.exec(cmd::transaction(cmd::incr("n"), cmd::call("GET", "n", "n"), cmd::incr("n")));
  EXPECT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_TRUE(mentions(outcome, "wrong number of arguments"));
  EXPECT_TRUE(gave(db.get("n"), std::nullopt));
}

TEST_P(transactions, run_nothing_where_multi_is_not_allowed) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  for (local::server* node : cluster().nodes()) {
    node->call({"ACL", "SETUSER", "plain", "on", ">secret", "~*", "+@all", "-multi"});
  }
  settings.auth = credentials("plain", "secret");
  auto db = connect(settings);
  const auto outcome = db.exec(count_both("n", "n"));
  EXPECT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_TRUE(mentions(outcome, "NOPERM"));
  EXPECT_TRUE(gave(db.get("n"), std::nullopt));
}

TEST_P(transactions, follow_a_resharding_and_a_failover) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.exec(count_both(key, key))));
  move_slot_of(key, 1);
  EXPECT_TRUE(gave(std::get<1>(db.exec(count_both(key, key)).value()), 4));
  fail_over(1);
  EXPECT_TRUE(gave(std::get<1>(db.exec(count_both(key, key)).value()), 6));
}

TEST_P(transactions, in_a_half_migrated_slot_send_asking_before_multi_or_wait) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const std::string gone = key_in(0);
  const std::string stays = beside(gone);
  ASSERT_TRUE(succeeded(db.exec(count_both(gone, stays))));
  cluster().begin_migration(slot_of(gone), 1);
  cluster().migrate_keys({gone}, 1);

  EXPECT_TRUE(gave(std::get<1>(db.exec(count_both(gone, gone)).value()), 3));
  EXPECT_EQ(db.stats().asked, 1U);
  EXPECT_EQ(db.stats().moved, 0U);
  EXPECT_EQ(db.route(gone)->node, primary(0).address());

  auto split = db.start(count_both(stays, gone));
  EXPECT_TRUE(eventually([&] { return db.stats().retries > 0; }));
  cluster().finish_migration(slot_of(gone), 1);
  const auto [first, second] = split.get().value();
  EXPECT_TRUE(gave(first, 2));
  EXPECT_TRUE(gave(second, 4));
}

TEST_P(transactions, whose_connection_dies_are_not_sent_again) {
  local::relay path(primary(0).address());
  divert(settings, primary(0).address(), path);
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.exec(count_both(key, key))));
  path.set_black_hole(true);
  auto doomed = db.start(count_both(key, key));
  ASSERT_TRUE(eventually([&] { return db.stats_of(primary(0).address()).in_flight >= 4; }));
  path.reset_connections();
  path.set_black_hole(false);
  EXPECT_TRUE(failed(doomed.get(), errc::connection_lost, delivery::unknown));
  EXPECT_TRUE(gave(db.get(key), "2"));
}

// The test's own part runs where a rival could: between the reads and the transaction.
class watching : public both_clients<on_changing_cluster> {
protected:
  auto doubling(const std::string& key, const std::function<void()>& meanwhile = [] {}) {
    return cmd::watch(cmd::get(key)).then([this, key, meanwhile](std::optional<std::string> old) {
      ++decisions;
      meanwhile();
      return cmd::transaction(cmd::set(key, std::to_string(2 * std::stoll(old.value()))));
    });
  }
  std::function<void()> once(const std::function<void()>& action) {
    return [this, action] {
      if (decisions == 1) action();
    };
  }

  std::atomic<int> decisions = 0;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(watching);

TEST_P(watching, decides_again_when_a_key_has_changed) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  EXPECT_TRUE(
      succeeded(db.exec(doubling(key, once([&] { primary(0).call({"SET", key, "10"}); })))));
  EXPECT_EQ(decisions, 2);
  EXPECT_TRUE(gave(db.get(key), "20"));
}

TEST_P(watching, gives_up_after_its_attempts) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  const auto outcome = db.exec(doubling(key, [&] { primary(0).call({"INCR", key}); }).attempts(3));
  EXPECT_TRUE(failed(outcome, errc::conflict, delivery::rejected));
  EXPECT_EQ(decisions, 3);
  EXPECT_TRUE(gave(db.get(key), "4"));
}

TEST_P(watching, loses_no_update_among_more_rivals_than_connections) {
  settings.max_dedicated_connections = 3;
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  std::vector<decltype(db.start(doubling(key)))> rivals;
  for (int i = 0; i < 20; ++i) rivals.push_back(db.start(doubling(key).attempts(100)));
  for (auto& each : rivals) EXPECT_TRUE(succeeded(each.get()));
  EXPECT_TRUE(gave(db.get(key), std::to_string(1 << 20)));
  EXPECT_LE(db.stats_of(primary(0).address()).dials, 4U);
}

TEST_P(watching, sees_what_its_thread_has_started_before) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  ASSERT_TRUE(succeeded(db.exec(doubling(key))));
  // The large value keeps the shared connection busy, while the dedicated one is free.
  auto slow = db.start(cmd::set(beside(key), std::string(16 << 20, 'x')));
  auto stored = db.start(cmd::set(key, "50"));
  EXPECT_TRUE(succeeded(db.exec(doubling(key))));
  EXPECT_TRUE(gave(db.get(key), "100"));
}

TEST_P(watching, may_decline_and_leaves_no_watch_behind) {
  auto db = connect(settings);
  const auto keys = keys_in(0, 2);
  const auto declined = db.exec(
      cmd::watch(cmd::exists(keys[0]), cmd::get(beside(keys[0])))
          .then([&](bool exists, const auto& /*other*/) {
            return exists ? std::optional(cmd::transaction(cmd::del(keys[0]))) : std::nullopt;
          }));
  EXPECT_FALSE(declined.value().has_value());
  db.set(keys[0], "changed");
  db.set(keys[1], "1");
  EXPECT_TRUE(succeeded(db.exec(doubling(keys[1]).attempts(1))));
  EXPECT_EQ(db.stats_of(primary(0).address()).dials, 2U);
}

TEST_P(watching, refuses_what_it_cannot_guard) {
  auto db = connect(settings);
  const auto writing = [&](command<reply> read, const command<reply>& write) {
    return db.exec(cmd::watch(std::move(read)).then([write](const reply&) { return write; }));
  };
  const auto to_b = cmd::transaction(cmd::incr("b")).as<reply>();
  EXPECT_TRUE(failed(writing(cmd::call("GET", "a"), to_b), errc::cross_slot, delivery::not_sent));
  EXPECT_TRUE(mentions(writing(cmd::call("MGET", "a", "b"), to_b), "hash tag"));
  EXPECT_TRUE(mentions(writing(cmd::call("INCR", "b"), to_b), "takes reads"));
  EXPECT_TRUE(mentions(writing(cmd::call("GET", "b"), cmd::call("INCR", "b")), "cmd::transaction"));
  db.set("a", "word");
  EXPECT_TRUE(mentions(writing(cmd::call("HGETALL", "a"), to_b), "WRONGTYPE"));
  EXPECT_TRUE(mentions(db.exec(doubling("a")), "threw"));
  EXPECT_TRUE(gave(db.get("b"), std::nullopt));
}

TEST_P(watching, leaves_nothing_behind_where_discard_and_unwatch_are_denied) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  for (local::server* node : cluster().nodes()) {
    node->call({"ACL", "SETUSER", "least", "on", ">secret", "~*", "+@all", "-discard", "-unwatch"});
  }
  settings.auth = credentials("least", "secret");
  settings.max_dedicated_connections = 1;
  auto db = connect(settings);
  db.set("a", "word");
  ASSERT_TRUE(mentions(db.exec(doubling("a")), "threw"));
  db.set("a", "1");
  const auto written = db.exec(cmd::wait(cmd::transaction(cmd::incr("a")), 0, 30s));
  EXPECT_TRUE(succeeded(written.confirmation));
  EXPECT_TRUE(gave(db.get("a"), "2"));
}

TEST_P(watching, fails_whole_when_its_connection_dies) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  const auto outcome =
      db.exec(doubling(key, [&] { primary(0).call({"CLIENT", "KILL", "TYPE", "normal"}); }));
  EXPECT_TRUE(failed(outcome, errc::connection_lost));
  EXPECT_EQ(decisions, 1);
  EXPECT_TRUE(gave(db.get(key), "1"));
  EXPECT_EQ(calls_of(primary(0), "exec"), 1) << "only the connection's empty trial";
  EXPECT_TRUE(succeeded(db.exec(doubling(key))));
}

TEST_P(watching, starts_again_after_a_resharding_or_a_failover) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  db.set(key, "1");
  EXPECT_TRUE(succeeded(db.exec(doubling(key, once([&] { move_slot_of(key, 1); })))));
  EXPECT_EQ(decisions.exchange(0), 2);
  EXPECT_TRUE(succeeded(db.exec(doubling(key, once([&] { fail_over(1); })))));
  EXPECT_EQ(decisions, 2);
  EXPECT_TRUE(gave(db.get(key), "4"));
}

TEST_P(watching, in_a_half_migrated_slot_writes_only_where_its_keys_are) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const std::string gone = key_in(0);
  const std::string stays = beside(gone);
  ASSERT_TRUE(succeeded(db.exec(count_both(gone, stays))));
  cluster().begin_migration(slot_of(gone), 1);
  cluster().migrate_keys({gone}, 1);
  EXPECT_TRUE(succeeded(db.exec(doubling(gone))));
  EXPECT_TRUE(gave(db.get(gone), "2"));

  const auto elsewhere = cmd::watch(cmd::exists(gone))
                             .then([&](bool) { return cmd::transaction(cmd::incr(stays)); })
                             .attempts(2);
  EXPECT_TRUE(mentions(db.exec(elsewhere), "being migrated"));
  cluster().finish_migration(slot_of(gone), 1);
  EXPECT_TRUE(gave(std::get<0>(db.exec(elsewhere).value()), 2));
}

}  // namespace
}  // namespace slotwise::test
