// Primaries that come back with less than they had, and roles that the topology file changes.
#include <atomic>

#include "server/replication/file_shard.hpp"
#include "support/repeating.hpp"

namespace slotwise::test {
namespace {

class changing_roles : public file_shard {
protected:
  void expect_waiting(std::size_t number, const std::string& cause) {
    EXPECT_TRUE(node(number).logs(cause));
    raw_client client = reader_of(number);
    for (const command_words& command :
         {command_words{"SET", "a", "1"}, {"GET", key_of(0)}, {"DBSIZE"}, {"FLUSHALL"}}) {
      const std::string reply = client.call(command);
      EXPECT_TRUE(reply.starts_with("-CLUSTERDOWN ")) << reply;
      EXPECT_TRUE(has(reply, cause));
    }
    EXPECT_EQ(http_get(node(number).metrics_address(), "/readyz").status, 503);
  }

  /// Node 0 is the primary, and `swap` makes node 1 that while a client counts on it.
  void expect_no_loss(const auto& swap) {
    start_all(3);
    node(0).fill(200, 100);
    raw_client client = node(0).connect();
    std::atomic<std::size_t> acknowledged = 0;
    repeating load(
        1, [&](std::size_t) { acknowledged += client.call({"INCR", "n"}).starts_with(':'); });
    ASSERT_TRUE(local::eventually([&] { return acknowledged > 0; }));
    swap();
    ASSERT_TRUE(leads(1));
    load.stop();
    EXPECT_EQ(node(1).call({"GET", "n"}).text, std::to_string(acknowledged));
    EXPECT_TRUE(has(client.call({"GET", "n"}), ' ' + address_of(1).to_string()));

    reload(2, {1, 0, 2});
    node(1).fill(300, 50);
    EXPECT_TRUE(becomes_a_copy(0, 1));
    EXPECT_TRUE(becomes_a_copy(2, 1));
    EXPECT_EQ(node(1).number("sync_full"), 0U);
  }
};

TEST_F(changing_roles, a_script_that_outlasts_its_primary_commits_nothing) {
  start_all(2, {.flags = {"--busy-reply-threshold", "10"}});
  std::optional<raw_client> listener = node(0).connect();
  listener->call({"SUBSCRIBE", "wait"});
  raw_client client = node(0).connect();
  client.send({"EVAL",
               "redis.call('set', KEYS[1], 1) "
               "while redis.call('publish', 'wait', '') > 0 do for i = 1, 1e6 do end end",
               "1", "a"});
  ASSERT_TRUE(node(0).logs("past --busy-reply-threshold"));
  reload(0, {1, 0});
  reload(1, {1, 0});
  listener.reset();
  EXPECT_EQ(client.read(), "-MOVED 15495 " + address_of(1).to_string() + "\r\n");
  ASSERT_TRUE(leads(1));
  EXPECT_EQ(node(1).connect().call({"GET", "a"}), null_reply);
}

TEST_F(changing_roles, loses_nothing_if_the_old_primary_is_reloaded_first) {
  expect_no_loss([&] {
    reload(0, {1, 0, 2});
    reload(1, {1, 0, 2});
  });
}

TEST_F(changing_roles, makes_the_new_primary_wait_if_it_is_reloaded_first) {
  expect_no_loss([&] {
    reload(1, {1, 0, 2});
    expect_waiting(1, address_of(0).to_string() + " takes itself for a primary");
    reload(0, {1, 0, 2});
  });
}

TEST_F(changing_roles, a_deposed_primary_with_unseen_writes_syncs_afresh) {
  start_all(2);
  node(0).fill(100, 10);
  ASSERT_TRUE(catches_up(1));
  ASSERT_EQ(node(1).stop(), 0);
  node(0).call({"SET", "unseen", "1"});
  ASSERT_EQ(node(0).stop(), 0);

  write_file(1, {1, 0});
  node(1).restart();
  ASSERT_TRUE(leads(1));
  node(1).fill(200, 20);  // Its offset passes the old primary's.
  write_file(0, {1, 0});
  node(0).restart();
  EXPECT_TRUE(becomes_a_copy(0, 1));
  EXPECT_EQ(reader_of(0).call({"GET", "unseen"}), null_reply);
  EXPECT_EQ(node(1).number("sync_full"), 1U);
  EXPECT_EQ(node(1).number("sync_partial_ok"), 0U);
}

TEST_F(changing_roles, a_primary_with_an_empty_disk_asks_all_replicas_and_copies_the_furthest) {
  start_all(3);
  node(0).fill(100, 10);
  ASSERT_TRUE(catches_up(1));
  ASSERT_EQ(node(1).stop(), 0);
  node(0).fill(200, 20);
  ASSERT_TRUE(catches_up(2));
  ASSERT_EQ(node(2).stop(), 0);
  const contents written = contents_of(0);
  const std::size_t term = node(0).number("repl_term");

  erase_disk(0);
  node(1).restart();
  node(0).restart();
  expect_waiting(0, address_of(2).to_string() + " cannot be asked");
  EXPECT_TRUE(has(node(0).info("repl_waiting_for"), "taking it out of the topology file"));
  EXPECT_EQ(node(1).number("keys"), 100U);

  node(2).restart();
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_TRUE(becomes_a_copy(2));
  EXPECT_EQ(contents_of(0), written);
  EXPECT_GT(node(0).number("repl_term"), term);
}

TEST_F(changing_roles, a_killed_primary_gets_back_what_only_its_replica_has) {
  start_all(2);
  node(0).fill(100, 10);
  node(0).call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  node(0).call({"SET", "confirmed", "1"});
  ASSERT_EQ(node(0).call({"WAIT", "1", "0"}).integer, 1);
  node(0).restart();
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(node(0).call({"GET", "confirmed"}).text, "1");
  EXPECT_EQ(node(0).number("keys"), 101U);
}

TEST_F(changing_roles, a_killed_primary_waits_for_a_dead_replica_until_the_file_gives_it_up) {
  start_all(2, {.flags = {"--fsync", "always"}});
  node(0).fill(10, 10);
  node(1).kill();
  node(0).restart();
  expect_waiting(0, address_of(1).to_string() + " cannot be asked");
  reload(0, {0});
  ASSERT_TRUE(leads(0));
  EXPECT_EQ(node(0).call({"DBSIZE"}).integer, 10);
}

TEST_F(changing_roles, a_lone_node_keeps_its_keys_as_a_primary_and_loses_them_loudly_as_a_replica) {
  start(0, {}).fill(100, 10);
  start(1, {}).call({"SET", "own", "1"});
  start(0, {0, 1});
  start(1, {0, 1});
  EXPECT_TRUE(becomes_a_copy(1));
  EXPECT_EQ(node(1).number("keys"), 100U);
  EXPECT_TRUE(has(node(1).log(), "ALL ITS KEYS ARE BEING REPLACED"));
}

TEST_F(changing_roles, an_empty_primary_does_not_wipe_a_lone_node_that_is_made_its_replica) {
  start(1, {}).fill(100, 10);
  start(1, {0, 1});
  start(0, {0, 1});
  expect_waiting(0, "has keys that it did not get from this node");
  reload(0, {1, 0});
  reload(1, {1, 0});
  EXPECT_TRUE(becomes_a_copy(0, 1));
  EXPECT_EQ(node(0).number("keys"), 100U);
}

}  // namespace
}  // namespace slotwise::test
