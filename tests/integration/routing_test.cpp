// Which node a command goes to, and which commands go to none.
#include "support/on_cluster.hpp"

#include <algorithm>

namespace slotwise::test {
namespace {

using strings = std::vector<std::string>;
using routing = both_clients<on_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(routing);

TEST_P(routing, every_key_goes_straight_to_its_owner) {
  auto db = connect(settings);
  for (const std::string key : {"a", "b", "c", "{a}b", "{}a", "x{b}{c}", "{{c}}", "}{a"}) {
    ASSERT_TRUE(succeeded(db.set(key, "v")));
    EXPECT_EQ(primary(cluster().shard_of(key)).call({"GET", key}).text, "v");
  }
  EXPECT_EQ(db.stats().moved, 0U);
}

TEST_P(routing, call_finds_a_key_wherever_it_stands) {
  auto db = connect(settings);
  for (std::size_t shard = 0; shard < 3; ++shard) {
    const std::string key = key_in(shard);
    EXPECT_TRUE(succeeded(db.call("xadd", key, "1-1", "f", "v")));
    EXPECT_EQ(db.call("Xinfo", "Stream", key)->find("length")->integer(), 1);
    EXPECT_EQ(db.call("XREAD", "COUNT", 1, "STREAMS", key, 0)->elements().empty(), false);
    EXPECT_EQ(db.call("EVAL", "return redis.call('XLEN', KEYS[1])", 1, key)->integer(), 1);
    EXPECT_GT(db.call("MEMORY", "USAGE", key)->integer(), 0);
  }
  EXPECT_EQ(db.stats().moved, 0U);
}

TEST_P(routing, an_unknown_command_is_sent_to_the_owner_of_its_first_argument) {
  auto db = connect(settings);
  const auto outcome = db.call("NO.SUCH", key_in(2));
  ASSERT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_TRUE(mentions(outcome, "unknown command"));
  EXPECT_EQ(outcome.error().node(), primary(2).address().to_string());
}

TEST_P(routing, keys_of_different_slots_in_one_command_are_refused_unsent) {
  auto db = connect(settings);
  EXPECT_TRUE(failed(db.exec(cmd::rename("a", "b")), errc::cross_slot, delivery::not_sent));
  EXPECT_TRUE(failed(db.call("ZUNION", 2, "a", "b"), errc::cross_slot, delivery::not_sent));
}

TEST_P(routing, a_keyless_command_avoids_a_dead_primary) {
  auto db = connect(settings);
  primary(0).kill();
  ASSERT_TRUE(
      eventually([&] { return db.stats_of(primary(0).address()).state == node_state::open; }));
  for (int i = 0; i < 30; ++i)
    EXPECT_TRUE(gave(db.exec(cmd::call<std::string>("ECHO", "hi")), "hi"));
  EXPECT_FALSE(db.exec(cmd::call("DBSIZE").timeout(200ms)))
      << "a partial count passed for a whole one";
}

TEST_P(routing, commands_about_all_keys_ask_every_primary) {
  auto db = connect(settings);
  strings keys = {key_in(0), key_in(1), key_in(2)};
  for (const auto& key : keys) db.set(key, "v");
  EXPECT_TRUE(gave(db.exec(cmd::call<std::int64_t>("DBSIZE")), 3));
  EXPECT_TRUE(std::ranges::is_permutation(*db.exec(cmd::call<strings>("KEYS", "*")), keys));

  EXPECT_EQ(db.call("FLUSHALL")->text(), "OK");
  for (auto* node : cluster().nodes()) EXPECT_EQ(node->call({"DBSIZE"}).integer, 0);
}

TEST_P(routing, a_script_is_loaded_on_every_primary) {
  auto db = connect(settings);
  const std::string digest = db.call("SCRIPT", "LOAD", "return 7")->text();
  for (const std::size_t shard : {0, 1, 2}) {
    EXPECT_EQ(db.call("EVALSHA", digest, 1, key_in(shard))->integer(), 7);
  }
}

TEST_P(routing, scan_needs_a_node) {
  auto db = connect(settings);
  db.set(key_in(1), "v");
  EXPECT_TRUE(failed(db.call("SCAN", 0), errc::invalid_command, delivery::not_sent));
  const auto page = db.exec(cmd::call("SCAN", 0, "COUNT", 100'000).on(primary(1).address()));
  EXPECT_EQ(page->elements().at(1).elements().at(0).text(), key_in(1));
}

TEST_P(routing, a_pinned_command_goes_to_its_node_and_no_other) {
  auto db = connect(settings);
  for (auto* node : cluster().nodes()) {
    EXPECT_EQ(db.exec(cmd::call("CLUSTER", "MYID").on(node->address()))->text(), node->id());
  }
  EXPECT_TRUE(mentions(db.exec(cmd::set(key_in(0), "v").on(primary(1).address())), "MOVED"));
  EXPECT_EQ(cluster_calls_of("set"), 0);

  const address stranger = local::reserved_port().address();
  EXPECT_TRUE(mentions(db.exec(cmd::call("PING").on(stranger)), stranger.to_string()));
}

TEST_P(routing, commands_that_would_disturb_a_shared_connection_are_refused_unsent) {
  auto db = connect(settings);
  for (const strings& words : {strings{"MULTI"},
                               {"subscribe", "news"},
                               {"SELECT", "1"},
                               {"WAIT", "1", "0"},
                               {"WATCH", "k"},
                               {"CLIENT", "REPLY", "OFF"},
                               {"MONITOR"},
                               {"QUIT"},
                               {}}) {
    EXPECT_TRUE(failed(db.call(words), errc::invalid_command, delivery::not_sent));
  }
  EXPECT_TRUE(succeeded(db.set("k", "v")));
}

TEST_P(routing, the_snapshot_shows_the_cluster_as_its_nodes_do) {
  const auto map = connect(settings).topology();
  EXPECT_TRUE(map->clustered());
  EXPECT_EQ(map->covered_slots(), slot_count);
  ASSERT_EQ(map->shards().size(), 3U);
  for (const auto& key : numbered_keys(100)) {
    const local::server& owner = primary(cluster().shard_of(key));
    EXPECT_EQ(map->owner(slot_of(key))->primary.endpoint, owner.address());
    EXPECT_EQ(map->owner(slot_of(key))->primary.id.text, owner.id());
  }
}

TEST_P(routing, route_says_where_a_key_goes_and_why_without_sending_it) {
  auto db = connect(settings);
  const route way = db.route(key_in(1)).value();
  EXPECT_EQ(static_cast<std::int64_t>(to_index(way.slot)),
            primary(0).call({"CLUSTER", "KEYSLOT", key_in(1)}).integer);
  EXPECT_EQ(way.node, primary(1).address());
  EXPECT_EQ(way.role, node_role::primary);
  EXPECT_EQ(way.state, node_state::healthy);
  EXPECT_TRUE(mentions(way.reason, "primary"));
  EXPECT_EQ(cluster_calls_of("get"), 0);
}

}  // namespace
}  // namespace slotwise::test
