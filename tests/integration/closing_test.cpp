// Closing a client: what is under way may finish, and nothing makes it wait for long.
#include "support/on_cluster.hpp"

#include <latch>
#include <thread>

namespace slotwise::test {
namespace {

using closing = both_clients<on_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(closing);

TEST_P(closing, refuses_new_calls_and_lets_those_under_way_finish) {
  settings.name = "leaving";
  auto db = connect(settings);
  primary(0).freeze();
  auto under_way = db.start(cmd::incr(key_in(0)));
  std::jthread closer([&] { db.close(); });
  EXPECT_TRUE(eventually(
      [&] { return bool(failed(db.get(key_in(1)), errc::closed, delivery::not_sent)); }));
  primary(0).thaw();
  closer.join();
  EXPECT_TRUE(gave(under_way.get(), 1));
  for (auto* node : cluster().nodes()) {
    EXPECT_TRUE(eventually([&] { return connections_named(*node, "leaving") == 0; }));
  }
  db.close();
}

TEST_P(closing, gives_up_on_a_frozen_node_after_the_timeout) {
  settings.timeout = 500ms;
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.exec(cmd::get(key_in(0)).timeout(30s))));
  primary(0).freeze();
  auto stuck = db.start(cmd::incr(key_in(0)).timeout(1h));
  db.close();
  EXPECT_TRUE(failed(stuck.get(), errc::closed, delivery::unknown));
}

TEST_P(closing, does_not_wait_for_a_refresh) {
  settings.refresh_interval = 20ms;
  settings.refresh_min_interval = 10ms;
  auto db = connect(settings);
  for (auto* node : cluster().nodes()) node->freeze();
  const auto before = db.stats().topology_queries;
  static_cast<void>(eventually([&] { return db.stats().topology_queries > before; }, 300ms));
  const auto start = std::chrono::steady_clock::now();
  db.close();
  EXPECT_LT(std::chrono::steady_clock::now() - start, settings.timeout / 2);
}

TEST_P(closing, does_not_wait_for_a_resolver) {
  const auto entered = std::make_shared<std::latch>(1);
  const auto released = std::make_shared<std::latch>(1);
  settings.seeds = {{"db.test", primary(0).port()}};
  settings.lazy_connect = true;
  settings.resolver = [=](const std::string&) {
    entered->count_down();
    released->wait();
    return std::vector<std::string>{"127.0.0.1"};
  };
  std::optional<test_client> db = connect(settings);
  entered->wait();
  db->close();
  EXPECT_TRUE(failed(db->get("k"), errc::closed));
  db.reset();
  released->count_down();
}

}  // namespace
}  // namespace slotwise::test
