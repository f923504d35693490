// BLPOP and its kind, which wait on the server and so get connections of their own.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

using strings = std::vector<std::string>;

class blocking_commands : public both_clients<on_resharding_cluster> {
protected:
  static auto pop(const std::string& key) { return cmd::call<strings>("BLPOP", key, 0); }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(blocking_commands);

TEST_P(blocking_commands, hold_up_no_other_call_to_their_node) {
  auto db = connect(settings);
  const strings keys = keys_in(0, 2);
  auto first = db.start(pop(keys[0]));
  auto second = db.start(pop(keys[1]));
  ASSERT_TRUE(blocked_on(0, 2));
  ASSERT_TRUE(succeeded(db.call("RPUSH", keys[1], "two")));
  EXPECT_TRUE(gave(second.get(), {keys[1], "two"}));
  ASSERT_TRUE(succeeded(db.call("RPUSH", keys[0], "one")));
  EXPECT_TRUE(gave(first.get(), {keys[0], "one"}));
}

TEST_P(blocking_commands, have_their_own_wait_added_to_the_timeout) {
  settings.timeout = 3s;
  auto db = connect(settings);
  auto pop_outcome = db.start(cmd::call("BLPOP", "list", 3.3));
  auto read_outcome = db.start(cmd::call("XREAD", "BLOCK", 3300, "STREAMS", "stream", "$"));
  EXPECT_TRUE(gave(pop_outcome.get(), reply()));
  EXPECT_TRUE(gave(read_outcome.get(), reply()));
}

TEST_P(blocking_commands, are_not_mistaken_for_a_stalled_node) {
  settings.stall_after = 2s;
  settings.dead_after = 2s;
  auto db = connect(settings);
  auto waiting = db.start(pop(key_in(0)));
  ASSERT_TRUE(blocked_on(0, 1));
  EXPECT_FALSE(eventually([&] { return db.route(key_in(0))->state != node_state::healthy; }, 3s));
  primary(0).call({"RPUSH", key_in(0), "v"});
  EXPECT_TRUE(succeeded(waiting.get()));
}

TEST_P(blocking_commands, reuse_their_connections) {
  auto db = connect(settings);
  for (int i = 0; i < 20; ++i) {
    ASSERT_TRUE(succeeded(db.call("RPUSH", key_in(0), "v")));
    ASSERT_TRUE(succeeded(db.exec(pop(key_in(0)))));
  }
  EXPECT_EQ(db.stats_of(primary(0).address()).dials, 2U);
}

TEST_P(blocking_commands, take_no_more_connections_than_allowed) {
  settings.max_dedicated_connections = 2;
  auto db = connect(settings);
  auto first = db.start(pop(key_in(0)));
  auto second = db.start(pop(key_in(0)));
  ASSERT_TRUE(blocked_on(0, 2));
  const auto third = db.exec(cmd::call("BLPOP", key_in(0), 0.1).timeout(100ms));
  ASSERT_FALSE(third);
  EXPECT_EQ(third.error().delivery(), delivery::not_sent);
  EXPECT_EQ(db.stats_of(primary(0).address()).connections, 3U);
  primary(0).call({"RPUSH", key_in(0), "a", "b"});
  EXPECT_TRUE(succeeded(first.get()));
  EXPECT_TRUE(succeeded(second.get()));
}

TEST_P(blocking_commands, follow_their_slot_when_it_moves) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  auto waiting = db.start(pop(key));
  ASSERT_TRUE(blocked_on(0, 1));
  move_slot(slot_of(key), 1);
  primary(1).call({"RPUSH", key, "v"});
  EXPECT_TRUE(gave(waiting.get(), {key, "v"}));
}

TEST_P(blocking_commands, that_would_wait_for_ever_end_when_the_client_closes) {
  settings.timeout = 1s;
  auto db = connect(settings);
  auto waiting = db.start(pop(key_in(0)));
  ASSERT_TRUE(blocked_on(0, 1));
  db.close();
  EXPECT_TRUE(failed(waiting.get(), errc::closed, delivery::unknown));
  EXPECT_TRUE(blocked_on(0, 0));
}

}  // namespace
}  // namespace slotwise::test
