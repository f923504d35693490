// Each node's limits and breaker, which keep one sick node from hurting calls to the others.
#include "support/on_cluster.hpp"
#include "support/repeating.hpp"

#include <atomic>

namespace slotwise::test {
namespace {

using started_counts = std::vector<std::future<result<std::int64_t>>>;

class bulkhead : public both_clients<on_cluster> {
protected:
  test_client connect_and_freeze_first_shard() {
    auto db = connect(settings);
    db.exec(cmd::get(key_in(0)).timeout(30s)).value();
    primary(0).freeze();
    return db;
  }

  node_stats first_shard(const test_client& db) const { return db.stats_of(primary(0).address()); }

  bool first_shard_becomes(const test_client& db, node_state state) const {
    return eventually([&] { return first_shard(db).state == state; });
  }

  static started_counts start_many(test_client& db, int count, const command<std::int64_t>& what) {
    started_counts started;
    started.reserve(count);
    for (int i = 0; i < count; ++i) started.push_back(db.start(what));
    return started;
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(bulkhead);

TEST_P(bulkhead, lets_a_burst_of_100000_commands_wait_its_turn) {
  settings = options::parse(cluster().url() + "?timeout=5m").value();
  auto db = connect(settings);
  const auto keys = numbered_keys(10);
  started_counts started;
  for (std::size_t i = 0; i < 100'000; ++i) started.push_back(db.start(cmd::incr(keys[i % 10])));
  for (int i = 0; i < 100'000; ++i) ASSERT_TRUE(gave(started[i].get(), i / 10 + 1));
}

TEST_P(bulkhead, fails_no_thread_in_a_pause_shorter_than_stall_after) {
  auto db = connect_and_freeze_first_shard();
  repeating callers(16, [&, key = key_in(0)](auto) { EXPECT_TRUE(succeeded(db.get(key))); });
  EXPECT_TRUE(eventually([&] { return first_shard(db).in_flight + first_shard(db).queued == 16; }));
  EXPECT_FALSE(eventually([&] { return first_shard(db).state != node_state::healthy; }, 300ms));
  primary(0).thaw();
}

TEST_P(bulkhead, lets_calls_that_hold_no_thread_ride_out_a_pause_within_their_deadline) {
  settings.stall_after = 20ms;
  settings.timeout = 200ms;
  settings.dead_after = 300ms;
  auto db = connect_and_freeze_first_shard();
  auto before = start_many(db, 100, cmd::incr(key_in(0)).timeout(1min));
  ASSERT_TRUE(first_shard_becomes(db, node_state::open));
  auto during = start_many(db, 100, cmd::incr(key_in(0)).timeout(1min));
  std::this_thread::sleep_for(2 * settings.dead_after);
  primary(0).thaw();
  for (int i = 0; i < 100; ++i) {
    ASSERT_TRUE(gave(before[i].get(), i + 1));
    ASSERT_TRUE(gave(during[i].get(), i + 101));
  }
  EXPECT_TRUE(first_shard_becomes(db, node_state::healthy));
}

TEST_P(bulkhead, opens_after_a_whole_timeout_of_silence_and_closes_by_itself) {
  settings.timeout = 500ms;
  settings.stall_after = 100ms;
  auto db = connect_and_freeze_first_shard();
  const auto late = db.exec(cmd::incr(key_in(0)));
  EXPECT_TRUE(failed(late, errc::timeout, delivery::unknown));
  EXPECT_TRUE(mentions(late, primary(0).address().to_string()));
  ASSERT_TRUE(first_shard_becomes(db, node_state::open));

  EXPECT_TRUE(failed(db.exec(cmd::incr(key_in(0))), errc::unavailable, delivery::not_sent));
  EXPECT_TRUE(succeeded(db.exec(cmd::incr(key_in(1)).timeout(30s))));
  EXPECT_EQ(first_shard(db).count(outcome::timeout), 1U);
  EXPECT_EQ(first_shard(db).count(outcome::refused), 1U);

  primary(0).thaw();
  ASSERT_TRUE(first_shard_becomes(db, node_state::healthy));
  EXPECT_TRUE(gave(db.exec(cmd::get(key_in(0)).timeout(30s)), "1"));
}

TEST_P(bulkhead, opens_for_a_node_that_cannot_be_dialled_and_closes_when_it_returns) {
  auto db = connect(settings);
  primary(0).kill();
  ASSERT_TRUE(first_shard_becomes(db, node_state::open));
  const auto refused = db.set(key_in(0), "v");
  EXPECT_TRUE(failed(refused, errc::unavailable, delivery::not_sent));
  EXPECT_TRUE(mentions(refused, "refused"));
  primary(0).restart();
  ASSERT_TRUE(first_shard_becomes(db, node_state::healthy));
  EXPECT_TRUE(succeeded(db.set(key_in(0), "v")));
}

TEST_P(bulkhead, counts_a_timed_out_command_until_its_reply_and_never_sends_an_expired_one) {
  settings.max_in_flight = 10;
  auto db = connect_and_freeze_first_shard();
  auto started = start_many(db, 50, cmd::incr(key_in(0)).timeout(1s));
  for (int i = 0; i < 50; ++i) {
    const delivery expected = i < 10 ? delivery::unknown : delivery::not_sent;
    EXPECT_TRUE(failed(started[i].get(), errc::timeout, expected)) << i;
  }
  EXPECT_TRUE(eventually([&] { return first_shard(db).queued == 0; }));
  EXPECT_EQ(first_shard(db).in_flight, 10U);
  primary(0).thaw();
  EXPECT_TRUE(gave(db.get(key_in(0)), "10"));
}

TEST_P(bulkhead, holds_a_bounded_number_of_bytes_for_a_node_that_takes_none) {
  settings.max_in_flight_bytes = 64 << 10;
  settings.max_queue_bytes = 256 << 10;
  auto db = connect_and_freeze_first_shard();
  auto started = start_many(db, 1000, cmd::append(key_in(0), std::string(1 << 10, 'x')));
  EXPECT_TRUE(eventually([&] {
    const node_stats node = first_shard(db);
    return node.count(outcome::refused) + node.queued + node.in_flight == 1000;
  }));
  EXPECT_LE(first_shard(db).in_flight, 65U);
  EXPECT_LE(first_shard(db).queued_bytes, settings.max_queue_bytes);
  EXPECT_TRUE(succeeded(db.set(key_in(1), std::string(100 << 10, 'x')))) << "limits are per node";

  primary(0).thaw();
  const auto accepted = std::ranges::count_if(started, [](auto& call) {
    const auto length = call.get();
    EXPECT_TRUE(length || failed(length, errc::overloaded, delivery::not_sent));
    return length.has_value();
  });
  EXPECT_LE(accepted, 64 + 256 + 1);
  EXPECT_TRUE(gave(db.exec(cmd::strlen(key_in(0))), accepted << 10));
}

TEST_P(bulkhead, admits_one_command_that_is_larger_than_what_may_be_in_flight) {
  settings.max_in_flight_bytes = 64 << 10;
  EXPECT_TRUE(succeeded(connect(settings).set("k", std::string(1 << 20, 'x'))));
}

// Sixteen threads read all three shards in turn, as the workers of a service would.
class thread_share : public on_cluster {
protected:
  void expect_healthy_shards_stay_served(const std::function<void()>& make_first_shard_sick) {
    auto db = client::connect(settings).value();
    const std::vector keys = {key_in(0), key_in(1), key_in(2)};
    std::atomic<int> rounds = 0;
    std::atomic<int> refused = 0;
    repeating workers(16, [&](auto) {
      if (failed(db.get(keys[0]), errc::overloaded)) ++refused;
      if (db.get(keys[1]) && db.get(keys[2])) ++rounds;
    });
    EXPECT_TRUE(eventually([&] { return rounds > 500; }));
    make_first_shard_sick();
    EXPECT_TRUE(eventually([&] { return db.route(keys[0])->state == node_state::suspect; }));
    EXPECT_TRUE(eventually([&, from = rounds.load()] { return rounds > from + 3000; }));
    EXPECT_GT(refused, 1000);
    primary(0).thaw();
  }
};

TEST_F(thread_share, of_a_frozen_node_leaves_most_threads_to_the_others) {
  settings.timeout = 5min;
  settings.stall_after = 200ms;
  expect_healthy_shards_stay_served([&] { primary(0).freeze(); });
}

TEST_F(thread_share, is_one_share_however_many_loops_there_are) {
  settings.timeout = 5min;
  settings.stall_after = 200ms;
  settings.io_threads = 16;
  expect_healthy_shards_stay_served([&] { primary(0).freeze(); });
}

TEST_F(thread_share, of_a_slow_node_leaves_most_threads_to_the_others) {
  local::relay path(primary(0).address());
  divert(settings, primary(0).address(), path);
  settings.slow_factor = options().slow_factor;
  settings.stall_after = 1s;  // Never reached: the node is slow, not silent.
  expect_healthy_shards_stay_served([&] { path.set_delay(500ms); });
}

TEST_F(thread_share, never_abandons_a_write_that_was_sent) {
  settings.stall_after = 1s;
  auto db = client::connect(settings).value();
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.get(key)));
  primary(0).freeze();
  std::atomic<int> acknowledged = 0;
  repeating writers(16, [&](auto) {
    const auto outcome = db.exec(cmd::incr(key));
    if (outcome) ++acknowledged;
    EXPECT_TRUE(outcome || failed(outcome, errc::overloaded, delivery::not_sent));
  });
  EXPECT_TRUE(eventually([&] { return db.route(key)->state == node_state::suspect; }));
  primary(0).thaw();
  writers.stop();
  EXPECT_TRUE(gave(db.get(key), std::to_string(acknowledged)));
}

}  // namespace
}  // namespace slotwise::test
