// A link to a real server that is slow, silent or reset.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

class bad_link : public both_clients<on_server> {
protected:
  test_client connect_through_relay() {
    divert(settings, server().address(), path_.emplace(server().address()));
    auto db = connect(settings);
    db.exec(cmd::call("PING").timeout(30s)).value();
    return db;
  }

  local::relay& path() { return path_.value(); }

  // The relay's count would include the connections that only ask for the map.
  std::uint64_t dials(const test_client& db) { return db.stats_of(server().address()).dials; }

  // Lets the server run `what`, and then resets the connection with the reply still on its way.
  template <class T>
  result<T> lose_reply_to(test_client& db, command<T> what, std::string_view name) {
    path().set_delay(1h);
    auto started = db.start(std::move(what));
    EXPECT_TRUE(eventually([&] { return calls_of(server(), name) == 1; }));
    path().reset_connections();
    path().set_delay(0s);
    return started.get();
  }

private:
  std::optional<local::relay> path_;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(bad_link);

TEST_P(bad_link, a_late_reply_is_never_given_to_the_next_caller) {
  server().call({"SET", "first", "1"});
  server().call({"SET", "second", "2"});
  auto db = connect_through_relay();
  const auto connections = path().connections_accepted();
  path().set_delay(1h);
  EXPECT_TRUE(failed(db.exec(cmd::get("first").timeout(200ms)), errc::timeout));
  auto next = db.start(cmd::get("second"));
  path().set_delay(0s);
  EXPECT_TRUE(gave(next.get(), "2"));
  EXPECT_EQ(path().connections_accepted(), connections);
}

TEST_P(bad_link, a_write_whose_reply_is_lost_is_unknown_and_not_sent_again) {
  auto db = connect_through_relay();
  EXPECT_TRUE(
      failed(lose_reply_to(db, cmd::incr("n"), "incr"), errc::connection_lost, delivery::unknown));
  EXPECT_TRUE(gave(db.get("n"), "1"));
}

TEST_P(bad_link, a_read_or_an_idempotent_write_whose_reply_is_lost_is_sent_again) {
  auto db = connect_through_relay();
  EXPECT_TRUE(succeeded(lose_reply_to(db, cmd::set("k", "v").idempotent(), "set")));
  EXPECT_TRUE(gave(lose_reply_to(db, cmd::get("k"), "get"), "v"));
  EXPECT_EQ(calls_of(server(), "set"), 2);
  EXPECT_EQ(db.stats().retries, 2U);
}

TEST_P(bad_link, nothing_is_sent_again_without_a_budget) {
  settings.retry_budget = 0;
  settings.retry_reserve = 0;
  auto db = connect_through_relay();
  EXPECT_TRUE(failed(lose_reply_to(db, cmd::get("k"), "get"), errc::connection_lost));
  EXPECT_EQ(db.stats().retries_denied, 1U);
}

TEST_P(bad_link, replies_that_all_come_too_late_fail_their_calls_and_keep_the_connection) {
  settings.timeout = 100ms;
  settings.stall_after.reset();
  settings.dead_after = 1500ms;
  auto db = connect_through_relay();
  const auto id = db.exec(cmd::call("CLIENT", "ID").timeout(30s))->integer();
  path().set_delay(250ms);
  const auto end = std::chrono::steady_clock::now() + settings.dead_after + 500ms;
  while (std::chrono::steady_clock::now() < end) {
    ASSERT_FALSE(db.get("k"));
    std::this_thread::sleep_for(5ms);
  }
  path().set_delay(0s);
  result<reply> same;
  ASSERT_TRUE(eventually([&] { return bool(same = db.call("CLIENT", "ID")); }));
  EXPECT_EQ(same->integer(), id);
}

TEST_P(bad_link, a_connection_that_makes_no_progress_is_replaced) {
  settings.timeout = 200ms;
  settings.dead_after = 300ms;
  auto db = connect_through_relay();
  const auto before = dials(db);
  path().set_black_hole(true);
  EXPECT_FALSE(db.get("k"));
  EXPECT_TRUE(eventually([&] { return dials(db) > before; }));
  path().set_black_hole(false);
  EXPECT_TRUE(eventually([&] { return db.get("k").has_value(); }));
}

TEST_P(bad_link, an_idle_connection_that_misses_a_ping_is_replaced) {
  settings.timeout = settings.dead_after = settings.ping_interval = 200ms;
  const auto db = connect_through_relay();
  const auto before = dials(db);
  path().set_black_hole(true);
  EXPECT_TRUE(eventually([&] { return dials(db) > before; }));
}

}  // namespace
}  // namespace slotwise::test
