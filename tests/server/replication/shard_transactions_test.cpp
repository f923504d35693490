// Transactions and blocked commands in a shard with a replica.
#include <thread>

#include "server/replication/file_shard.hpp"

namespace slotwise::test {
namespace {

using a_shard = file_shard;

TEST_F(a_shard, shows_a_transaction_whole_on_its_replica_and_confirms_it_to_wait) {
  constexpr std::size_t transactions = 60;
  start_all(2);
  const std::jthread writer([&] {
    raw_client client = node(0).connect();
    for (std::size_t n = 1; n <= transactions; ++n) {
      client.pipeline({{"MULTI"},
                       {"INCR", "{t}a"},
                       {"APPEND", "{t}long", std::string(5 * kib, 'x')},
                       {"INCR", "{t}b"},
                       {"EXEC"}});
    }
    node(1).freeze();
    const auto replies =
        client.pipeline({{"MULTI"}, {"INCR", "{t}c"}, {"EXEC"}, {"WAIT", "1", "20"}});
    node(1).thaw();
    EXPECT_EQ(replies.back(), integer_reply(0));
    EXPECT_EQ(client.call({"WAIT", "1", "0"}), integer_reply(1));
  });
  raw_client reader = reader_of(1);
  for (std::size_t seen = 0; seen < transactions;) {
    const raw_reply all = parse_reply(
        reader
            .pipeline(
                {{"MULTI"}, {"GET", "{t}a"}, {"STRLEN", "{t}long"}, {"GET", "{t}b"}, {"EXEC"}})
            .back());
    ASSERT_EQ(all.elements.size(), 3U) << all.text;
    seen = all[0].text.empty() ? 0 : std::stoull(all[0].text);
    ASSERT_EQ(all[2].text, all[0].text);
    ASSERT_EQ(static_cast<std::size_t>(all[1].integer), seen * 5 * kib);
  }
}

TEST_F(a_shard, lets_readers_watch_and_wait_on_its_replica_and_redirects_the_rest_at_a_failover) {
  start_all(2);
  const auto moved_to = [&](std::size_t number) {
    return "-MOVED 15495 " + address_of(number).to_string() + "\r\n";
  };
  raw_client watcher = reader_of(1);
  const auto refused = watcher.pipeline({{"MULTI"}, {"SET", "a", "1"}, {"EXEC"}});
  EXPECT_EQ(refused[1], moved_to(0));
  EXPECT_TRUE(has(refused[2], "-EXECABORT"));

  raw_client follower = reader_of(1);
  follower.send({"XREAD", "BLOCK", "0", "STREAMS", "{a}s", "$"});
  ASSERT_TRUE(shows(1, "blocked_clients", "1"));
  EXPECT_EQ(watcher.call({"WATCH", "{a}s"}), ok_reply);
  node(0).call({"XADD", "{a}s", "1-1", "f", "v"});
  EXPECT_TRUE(has(follower.read(), "1-1"));
  EXPECT_EQ(watcher.pipeline({{"MULTI"}, {"EXEC"}}).back(), "*-1\r\n");

  raw_client queued = node(0).connect();
  queued.pipeline({{"MULTI"}, {"SET", "a", "1"}});
  raw_client popper = node(0).connect();
  popper.send({"BLPOP", "a", "0"});
  ASSERT_TRUE(shows(0, "blocked_clients", "1"));
  reload(0, {1, 0});
  EXPECT_EQ(popper.read(), moved_to(1));
  EXPECT_EQ(queued.call({"EXEC"}), moved_to(1));
  EXPECT_EQ(queued.call({"EXEC"}), "-ERR EXEC without MULTI\r\n");
}

TEST_F(a_shard, ends_a_wait_for_replicas_on_client_unblock_and_begins_none_in_a_transaction) {
  raw_client client = start(0, {0}).connect();
  ASSERT_TRUE(leads(0));
  EXPECT_EQ(client.pipeline({{"MULTI"}, {"WAIT", "1", "0"}, {"EXEC"}}).back(), "*1\r\n:0\r\n");
  const std::string id = std::to_string(client.call_parsed({"CLIENT", "ID"}).integer);
  for (const std::string reason : {"TIMEOUT", "ERROR"}) {
    client.send({"WAIT", "1", "0"});
    ASSERT_TRUE(shows(0, "blocked_clients", "1"));
    EXPECT_EQ(node(0).call({"CLIENT", "UNBLOCK", id, reason}).integer, 1);
    EXPECT_TRUE(has(client.read(), reason == "ERROR" ? "-UNBLOCKED " : ":0\r\n"));
  }
}

}  // namespace
}  // namespace slotwise::test
