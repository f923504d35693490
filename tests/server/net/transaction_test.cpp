// MULTI, EXEC and WATCH across workers and devices. What they answer is in the differential test.
#include <thread>

#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view watch_broke = "*-1\r\n";

/// EXEC's reply.
std::string transact(raw_client& client, std::vector<command_words> commands) {
  commands.insert(commands.begin(), {"MULTI"});
  commands.push_back({"EXEC"});
  return client.pipeline(commands).back();
}

bool watches_hold(raw_client& client) { return transact(client, {{"PING"}}) != watch_broke; }

TEST(transaction, shows_nothing_while_it_waits_for_the_device_and_sees_what_happened_meanwhile) {
  test_node node;
  node.call({"MSET", "{t}cold", "old", "{t}other", "old"});
  node.empty_the_cache();
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});

  raw_client plain = node.connect();
  raw_client watching = node.connect();
  const std::size_t misses = node.number("cache_misses");
  plain.pipeline({{"MULTI"}, {"INCR", "{t}n"}, {"GET", "{t}cold"}, {"INCR", "{t}n"}});
  watching.pipeline({{"WATCH", "{t}n"}, {"MULTI"}, {"GET", "{t}other"}, {"DEL", "{t}n"}});
  plain.send({"EXEC"});
  watching.send({"EXEC"});
  ASSERT_TRUE(local::eventually([&] { return node.number("cache_misses") >= misses + 2; }));
  EXPECT_EQ(node.call({"SETNX", "{t}n", "11"}).integer, 1);

  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(plain.read(), "*3\r\n:12\r\n" + bulk("old") + ":13\r\n");
  EXPECT_EQ(watching.read(), watch_broke);
  EXPECT_TRUE(has(node.info("cmdstat_incr"), "calls=2,"));
}

TEST(transaction, asks_for_the_records_of_all_its_commands_at_once) {
  constexpr std::size_t keys = 500;
  test_node node;
  std::vector<command_words> writes;
  std::vector<command_words> appends{{"MULTI"}};
  for (std::size_t n = 0; n < keys; ++n) {
    writes.push_back({"HSET", "{t}" + key_of(n), "f", "1"});
    appends.push_back({"HINCRBY", "{t}" + key_of(n), "f", "1"});
  }
  node.connect().pipeline(writes);
  node.empty_the_cache();
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});

  raw_client client = node.connect();
  client.pipeline(appends);
  client.send({"EXEC"});
  EXPECT_TRUE(local::eventually([&] { return node.number("cache_misses") >= keys; }));
  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(client.read(), "*500\r\n" + repeated(":2\r\n", keys));
}

TEST(transaction, overlaps_its_reads_with_those_of_the_next_in_its_pipeline) {
  test_node node({.flags = {"--workers", "1"}});
  node.fill(1, kib);
  node.call({"SET", "cold", "value"});
  node.empty_the_cache();
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  raw_client client = node.connect();
  client.send_bytes("MULTI\nSTRLEN key:0\nEXEC\nMULTI\nGET cold\nEXEC\n");
  EXPECT_TRUE(local::eventually([&] { return node.number("cache_misses") >= 2; }));
  node.call({"FAULT", "CLEAR"});
  std::string replies;
  for (int left = 6; left > 0; --left) replies += client.read();
  EXPECT_EQ(replies, "+OK\r\n+QUEUED\r\n*1\r\n:1024\r\n+OK\r\n+QUEUED\r\n*1\r\n" + bulk("value"));
}

TEST(transaction, that_pops_page_after_page_does_not_start_anew_for_each) {
  constexpr std::size_t elements = 300;
  test_node node;
  command_words push{"RPUSH", "queue"};
  std::string expected = '*' + std::to_string(elements) + "\r\n";
  for (std::size_t n = 0; n < elements; ++n) {
    expected += bulk(push.emplace_back(value_of(n, 1400)));
  }
  node.connect().call(push);
  node.empty_the_cache();

  raw_client client = node.connect();
  const std::size_t reads = node.number("device_reads");
  EXPECT_EQ(transact(client, std::vector(elements, command_words{"LPOP", "queue"})), expected);
  // Pages that are asked for together are read together. Each has five elements at most.
  EXPECT_LT(node.number("device_reads") - reads, elements / 10);
  EXPECT_EQ(node.call({"EXISTS", "queue"}).integer, 0);
}

TEST(transaction, keeps_only_the_last_of_many_writes_to_a_key) {
  constexpr std::size_t writes = 600;
  test_node node;
  node.call({"MSET", "{t}gone", "1", "{t}text", std::string(15 * kib, 'x')});
  std::vector<command_words> commands{{"DEL", "{t}gone"}, {"SET", "{t}early", "kept"}};
  for (std::size_t n = 0; n < writes; ++n) {
    commands.push_back({"SETRANGE", "{t}text", std::to_string(n), "y"});
  }
  raw_client client = node.connect();
  EXPECT_EQ(parse_reply(transact(client, commands)).elements.size(), commands.size());
  node.empty_the_cache();
  EXPECT_EQ(node.connect().call({"MGET", "{t}gone", "{t}early", "{t}text"}),
            "*3\r\n$-1\r\n" + bulk("kept") +
                bulk(std::string(writes, 'y') + std::string(15 * kib - writes, 'x')));
}

TEST(transaction, that_does_not_fit_changes_nothing) {
  test_node node({.flags = {"--capacity", "32MiB", "--client-memory", "8MiB"}});
  raw_client client = node.connect();
  client.call({"SET", "{t}b", std::string(mib, 'x')});
  std::vector<command_words> copies{{"SET", "{t}a", "1"}};
  while (copies.size() < 35) copies.push_back({"COPY", "{t}b", "{t}" + key_of(copies.size())});
  EXPECT_TRUE(has(transact(client, copies), "-EXECABORT Transaction discarded because of: OOM "));
  std::vector reads(10, command_words{"GET", "{t}b"});
  reads.front() = {"SET", "{t}a", "1"};
  EXPECT_TRUE(
      has(transact(client, reads), "-EXECABORT Transaction discarded because of: the replies"));
  EXPECT_EQ(client.call({"EXISTS", "{t}a"}), integer_reply(0));
}

TEST(transaction, runs_commands_about_the_node_after_its_commit_and_answers_in_place) {
  test_node node;
  raw_client client = node.connect();
  std::vector<command_words> commands(200, {"CLIENT", "SETNAME", "me"});
  commands.insert(commands.end(), {{"INCR", "n"},
                                   {"WAIT", "1", "0"},
                                   {"CLIENT", "GETNAME"},
                                   {"INCR", "n"},
                                   {"DBSIZE"},
                                   {"ECHO", "e"}});
  EXPECT_EQ(transact(client, commands), "*206\r\n" + repeated("+OK\r\n", 200) + ":1\r\n:0\r\n" +
                                            bulk("me") + ":2\r\n:1\r\n" + bulk("e"));

  const auto replies =
      client.pipeline({{"MULTI"}, {"FLUSHALL"}, {"INCR", "n"}, {"EXEC"}, {"GET", "n"}});
  EXPECT_TRUE(has(replies[2], "-ERR 'flushall' visits every worker"));
  EXPECT_TRUE(has(replies[3], "-EXECABORT"));
  EXPECT_EQ(replies[4], bulk("2"));

  client.pipeline({{"WATCH", "n"}, {"INCR", "n"}});
  EXPECT_EQ(transact(client, {{"FLUSHALL"}}), watch_broke);
  client.send_bytes(
      "CLIENT REPLY OFF\nMULTI\nINCR n\nDBSIZE\nPING\nEXEC\nCLIENT REPLY ON\nGET n\n");
  EXPECT_EQ(client.read(), ok_reply);
  EXPECT_EQ(client.read(), bulk("4"));
}

TEST(transaction, is_held_by_a_pause_only_if_it_writes) {
  test_node node;
  raw_client writer = node.connect();
  writer.pipeline({{"WATCH", "other"}, {"MULTI"}, {"INCR", "n"}});
  EXPECT_TRUE(has(node.call({"CLIENT", "LIST", "FLAGS", "x"}).text, " multi=1 watch=1 "));
  node.call({"CLIENT", "PAUSE", "600000", "WRITE"});
  writer.send({"EXEC"});
  ASSERT_TRUE(node.has_parsed("exec"));
  raw_client reader = node.connect();
  EXPECT_EQ(transact(reader, {{"GET", "n"}}), "*1\r\n$-1\r\n");
  node.call({"CLIENT", "UNPAUSE"});
  EXPECT_EQ(writer.read(), "*1\r\n:1\r\n");
}

TEST(watch, is_broken_by_a_write_to_a_page_by_expiry_and_by_eviction) {
  test_node node({.flags = {"--capacity", "32MiB", "--when-full", "evict"}});
  raw_client client = node.connect();
  client.pipeline({{"SET", "paged", std::string(100 * kib, 'x')}, {"WATCH", "paged"}});
  node.call({"SETRANGE", "paged", "50000", "y"});
  EXPECT_FALSE(watches_hold(client));

  // While writes are paused, an expired key is absent, and is not deleted.
  client.pipeline({{"SET", "brief", "1", "PX", "50"}, {"CLIENT", "PAUSE", "600000", "WRITE"}});
  client.call({"WATCH", "brief"});
  const bool watched_in_time = client.call({"EXISTS", "brief"}) == integer_reply(1);
  ASSERT_TRUE(local::eventually([&] { return node.call({"EXISTS", "brief"}).integer == 0; }));
  EXPECT_FALSE(watches_hold(client) && watched_in_time);
  client.pipeline({{"WATCH", "brief"}, {"CLIENT", "UNPAUSE"}});
  ASSERT_TRUE(local::eventually([&] { return node.number("expired_keys") == 1; }));
  EXPECT_TRUE(watches_hold(client));

  client.call({"WATCH", "paged"});
  // Any command on the key would count as a use of it.
  const std::string slot = std::to_string(node.call({"CLUSTER", "KEYSLOT", "paged"}).integer);
  for (std::size_t n = 0; node.call({"CLUSTER", "COUNTKEYSINSLOT", slot}).integer > 0; ++n) {
    ASSERT_LT(n, 1000U);
    node.call({"SET", key_of(n), std::string(mib, 'x')});
  }
  EXPECT_FALSE(watches_hold(client));
}

// Each may take its unit only while the other has not, and the two keys are on different workers.
TEST(watch, across_slots_lets_only_one_of_two_rivals_commit) {
  constexpr std::size_t rounds = 100;
  test_node node;
  const auto compete = [&](const std::string& mine, const std::string& theirs) {
    raw_client client = node.connect();
    for (std::size_t n = 0; n < rounds; ++n) {
      const std::string other = theirs + key_of(n);
      if (client.pipeline({{"WATCH", other}, {"EXISTS", other}})[1] == integer_reply(1)) {
        client.call({"UNWATCH"});
      } else {
        transact(client, {{"SET", mine + key_of(n), "1"}});
      }
    }
  };
  {
    const std::jthread first(compete, "{left}", "{right}");
    const std::jthread second(compete, "{right}", "{left}");
  }
  EXPECT_EQ(node.call({"DBSIZE"}).integer, std::int64_t{rounds});
}

}  // namespace
}  // namespace slotwise::test
