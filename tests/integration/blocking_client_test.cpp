// The blocking client: threads that share it, calls that are started, its loops, and fork.
#include "support/on_cluster.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <ranges>
#include <thread>

namespace slotwise {

struct undecodable_value {};

template <>
struct decoder<undecodable_value> {
  static bool decode(resp::view /*from*/, undecodable_value& /*to*/) {
    throw std::runtime_error("not my format");
  }
};

namespace test {
namespace {

class blocking_client : public on_resharding_cluster {
protected:
  client connect() const { return client::connect(settings).value(); }

  template <class Action>
  static void on_threads(int count, Action action) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) threads.emplace_back(action, i);
  }

  static void expect_each_thread_gets_its_own_replies(client& db) {
    on_threads(32, [&](int thread) {
      for (int i = 1; i <= 100; ++i) {
        const std::string key = std::to_string(thread) + ':' + std::to_string(i);
        ASSERT_TRUE(succeeded(db.set(key, key)));
        ASSERT_TRUE(gave(db.get(key), key));
        ASSERT_TRUE(gave(db.exec(cmd::incr("count of " + std::to_string(thread))), i));
      }
    });
  }
};

TEST_F(blocking_client, has_shorthands_for_the_commonest_commands) {
  auto db = client::connect(cluster().url() + "?timeout=30s");
  ASSERT_TRUE(succeeded(db));
  EXPECT_TRUE(all_succeeded(db->mset({{"a", "1"}, {"b", "2"}})));
  EXPECT_TRUE(succeeded(db->set("c", "3", 1h)));
  EXPECT_GT(db->call("TTL", "c")->integer(), 3000);
  EXPECT_TRUE(gave(db->mget({"a", "b", "c"}).at(1), "2"));
  EXPECT_TRUE(gave(db->del("a"), true));
  const auto deleted = db->del({"a", "b"});
  EXPECT_TRUE(gave(deleted.at(0), false));
  EXPECT_TRUE(gave(deleted.at(1), true));
}

TEST_F(blocking_client, says_what_is_wrong_with_a_connection_string) {
  const auto db = client::connect(cluster().url() + "?timout=1s");
  EXPECT_TRUE(failed(db, errc::invalid_options));
  EXPECT_TRUE(mentions(db, "timeout"));
}

TEST_F(blocking_client, serves_many_threads_over_one_connection_per_node) {
  settings.name = "shared";
  auto db = connect();
  expect_each_thread_gets_its_own_replies(db);
  for (auto* node : cluster().nodes()) EXPECT_EQ(connections_named(*node, "shared"), 1U);
}

TEST_F(blocking_client, serves_many_threads_from_several_loops) {
  settings.name = "looped";
  settings.io_threads = 3;
  auto db = connect();
  expect_each_thread_gets_its_own_replies(db);
  for (auto* node : cluster().nodes()) EXPECT_EQ(connections_named(*node, "looped"), 3U);
  std::uint64_t counted = 0;
  for (const node_stats& node : db.stats().read().nodes) counted += node.count(outcome::ok);
  EXPECT_EQ(counted, 32U * 100 * 3);
}

TEST_F(blocking_client, makes_one_refresh_for_all_its_loops) {
  settings.io_threads = 4;
  settings.refresh_min_interval = 1s;
  auto db = connect();
  EXPECT_EQ(cluster_calls_of("cluster|slots"), 1);

  const std::string key = key_in(0);
  move_slot(slot_of(key), 1);
  const std::int64_t before = cluster_calls_of("cluster|slots");
  on_threads(16, [&](int) { EXPECT_TRUE(succeeded(db.set(key, "v"))); });
  ASSERT_TRUE(eventually([&] { return cluster_calls_of("cluster|slots") > before; }));
  EXPECT_FALSE(eventually([&] { return cluster_calls_of("cluster|slots") > before + 2; }, 500ms));
}

TEST_F(blocking_client, keeps_the_order_of_what_one_thread_starts_and_runs) {
  settings.io_threads = 2;
  settings.connections = 3;
  auto db = connect();
  std::vector<pending<result<std::int64_t>>> started;
  started.reserve(1000);
  for (int i = 0; i < 1000; ++i) started.push_back(db.start(cmd::incr("n")));
  EXPECT_TRUE(gave(db.get("n"), "1000"));
  for (int i = 0; i < 1000; ++i) ASSERT_TRUE(gave(started[i].get(), i + 1));
}

TEST_F(blocking_client, finishes_a_started_call_that_nobody_waits_for) {
  auto db = connect();
  primary(0).freeze();
  auto kept = db.start(cmd::incr(key_in(0)));
  static_cast<void>(db.start(cmd::incr(key_in(0))));
  EXPECT_FALSE(kept.ready());
  primary(0).thaw();
  EXPECT_TRUE(eventually([&] { return kept.ready(); }));
  EXPECT_TRUE(eventually([&] { return primary(0).call({"GET", key_in(0)}).text == "2"; }));
}

TEST_F(blocking_client, may_be_outlived_by_a_started_call) {
  auto started = connect().start(cmd::incr("n"));
  EXPECT_TRUE(gave(started.get(), 1));
}

TEST_F(blocking_client, confines_an_exception_in_a_decoder_to_its_call) {
  auto db = connect();
  auto broken = db.start(cmd::incr("n").as<undecodable_value>());
  EXPECT_TRUE(gave(db.exec(cmd::incr("n")), 2));
  const auto outcome = broken.get();
  EXPECT_TRUE(failed(outcome, errc::unexpected_reply, delivery::executed));
  EXPECT_TRUE(mentions(outcome, "not my format"));
}

TEST_F(blocking_client, sends_nothing_of_a_command_whose_arguments_throw) {
  auto db = connect();
  const std::vector<int> numbers = {1, 2, 3};
  const auto words = numbers | std::views::transform([](int n) {
                       return n < 3 ? std::to_string(n) : throw std::range_error("no more");
                     });
  EXPECT_THROW(static_cast<void>(db.call("RPUSH", "list", words)), std::range_error);
  EXPECT_TRUE(gave(db.exec(cmd::exists("list")), false));
}

TEST_F(blocking_client, releases_blocked_threads_when_it_is_destroyed) {
  settings.timeout = 1s;
  std::optional<client> db = connect();
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&shared = *db, key = key_in(0)] {
      EXPECT_TRUE(failed(shared.call("BLPOP", key, 0), errc::closed));
    });
  }
  EXPECT_TRUE(blocked_on(0, 4));
  db.reset();
}

TEST_F(blocking_client, can_be_closed_from_its_own_hook) {
  std::atomic<client*> self = nullptr;
  settings.on_topology = [&](const auto&) {
    if (client* db = self) db->close();
  };
  auto db = connect();
  self = &db;
  const std::string key = key_in(0);
  cluster().migrate({slot_of(key), slot_of(key)}, 1);
  EXPECT_TRUE(eventually([&] { return bool(failed(db.get(key), errc::closed)); }));
}

TEST_F(blocking_client, refuses_a_forked_child_and_keeps_serving_the_parent) {
  std::optional<client> db = connect();
  ASSERT_TRUE(gave(db->exec(cmd::incr("n")), 1));
  const auto dials = db->stats().read().nodes.at(0).dials;

  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    ::alarm(30);
    const bool refused = failed(db->exec(cmd::incr("n")), errc::forked, delivery::not_sent) &&
                         failed(db->start(cmd::incr("n")).get(), errc::forked);
    db.reset();
    ::_exit(refused ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(gave(db->exec(cmd::incr("n")), 2));
  EXPECT_TRUE(all_succeeded(db->mget(numbered_keys(20))));
  EXPECT_EQ(db->stats().read().nodes.at(0).dials, dials);
}

TEST_F(blocking_client, does_not_let_a_forked_child_wait_for_a_call_of_its_parent) {
  client db = connect();
  auto unfinished = db.start(cmd::call("BLPOP", "jobs", 0));

  const pid_t child = ::fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    ::alarm(30);
    ::_exit(failed(unfinished.get(), errc::forked, delivery::unknown) ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  ASSERT_TRUE(succeeded(db.call("LPUSH", "jobs", "one")));
  EXPECT_EQ(unfinished.get()->elements().at(1).text(), "one");
}

}  // namespace
}  // namespace test
}  // namespace slotwise
