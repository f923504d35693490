// Commands that wait for a key: who is served, when, and what else ends a wait.
#include <set>
#include <thread>

#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

std::string popped(const std::string& key, const std::string& element) {
  return "*2\r\n" + bulk(key) + bulk(element);
}

class blocking : public testing::TestWithParam<const char*> {
protected:
  bool has_blocked(std::size_t clients) {
    return local::eventually([&] { return node.number("blocked_clients") == clients; });
  }

  /// A new client whose pipeline has got as far as a command that blocks.
  raw_client blocked_in(const std::string& lines) {
    const std::size_t before = node.number("blocked_clients");
    raw_client client = node.connect();
    client.send_bytes(lines + '\n');
    EXPECT_TRUE(has_blocked(before + 1)) << lines;
    return client;
  }

  test_node node{{.flags = {"--fsync", GetParam()}}};
};
INSTANTIATE_TEST_SUITE_P(fsync, blocking, testing::Values("interval", "always"));

TEST_P(blocking, serves_waiters_in_order_before_later_commands_and_after_a_whole_transaction) {
  raw_client other_type = blocked_in("BZPOPMIN {q}a 0");
  raw_client first = blocked_in("SET before 1\nBLPOP {q}b {q}a {q}a 0\nSET after 1");
  raw_client second = blocked_in("BLMOVE {q}a {q}c LEFT LEFT 0");
  raw_client third = blocked_in("BLPOP {q}a 0");
  raw_client chained = blocked_in("BLPOP {q}c 0");
  EXPECT_EQ(first.read(), ok_reply);
  EXPECT_EQ(node.number("total_blocking_keys"), 3U);

  raw_client pusher = node.connect();
  pusher.pipeline({{"MULTI"},
                   {"RPUSH", "{q}a", "x"},
                   {"DEL", "{q}a"},
                   {"SET", "{q}a", "text"},
                   {"EXEC"},
                   {"DEL", "{q}a"}});
  EXPECT_EQ(node.call({"EXISTS", "after"}).integer, 0);
  EXPECT_EQ(pusher.pipeline({{"RPUSH", "{q}a", "1", "2"}, {"LPOP", "{q}a"}})[1], null_reply);
  EXPECT_EQ(first.read(), popped("{q}a", "1"));
  EXPECT_EQ(first.read(), ok_reply);
  EXPECT_EQ(second.read(), bulk("2"));
  EXPECT_EQ(chained.read(), popped("{q}c", "2"));
  EXPECT_EQ(node.number("blocked_clients"), 2U);
  EXPECT_EQ(node.number("total_blocking_keys"), 1U);
}

TEST_P(blocking, keeps_a_waiters_turn_while_it_reads_from_the_device) {
  node.call({"RPUSH", "{q}done", "old"});
  node.empty_the_cache();
  raw_client mover = blocked_in("BLMOVE {q}jobs {q}done LEFT RIGHT 0");
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  const std::size_t misses = node.number("cache_misses");
  raw_client pusher = node.connect();
  pusher.send({"RPUSH", "{q}jobs", "job"});
  ASSERT_TRUE(local::eventually([&] { return node.number("cache_misses") > misses; }));
  raw_client thief = node.connect();
  thief.send({"LPOP", "{q}jobs"});
  ASSERT_TRUE(node.has_parsed("lpop"));

  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(thief.read(), null_reply);
  EXPECT_EQ(mover.read(), bulk("job"));
  EXPECT_EQ(node.call({"LLEN", "{q}done"}).integer, 2);
}

TEST_P(blocking, gives_nothing_to_a_client_that_has_left) {
  blocked_in("BLPOP q 0\nSET after 1");
  ASSERT_TRUE(has_blocked(0));
  blocked_in("BLPOP q 0").reset_on_close();
  ASSERT_TRUE(has_blocked(0));
  blocked_in("BLPOP q 0").send_bytes(repeated("PING\r\n", 12 * kib));  // More than is read ahead.
  ASSERT_TRUE(has_blocked(0));
  raw_client killed = blocked_in("BLPOP q 0");
  EXPECT_EQ(node.call({"CLIENT", "KILL", "FLAGS", "b"}).integer, 1);
  EXPECT_EQ(killed.read_until_closed(), "");
  ASSERT_TRUE(has_blocked(0));

  EXPECT_EQ(node.call({"RPUSH", "q", "1"}).integer, 1);
  EXPECT_EQ(node.call({"KEYS", "*"}).elements.size(), 1U);
  EXPECT_EQ(node.call({"LLEN", "q"}).integer, 1);
  EXPECT_EQ(node.number("total_blocking_keys"), 0U);
}

TEST_P(blocking, ends_with_its_timeout_with_client_unblock_and_when_the_node_stops) {
  raw_client client = node.connect();
  const auto began = std::chrono::steady_clock::now();
  EXPECT_EQ(client.call({"BLPOP", "q", "0.05"}), "*-1\r\n");
  EXPECT_GE(std::chrono::steady_clock::now() - began, 50ms);

  const std::string id = std::to_string(client.call_parsed({"CLIENT", "ID"}).integer);
  EXPECT_EQ(node.call({"CLIENT", "UNBLOCK", id}).integer, 0);
  const auto unblocked = [&](const std::string& reason) {
    client.send({"BLPOP", "q", "0"});
    EXPECT_TRUE(has_blocked(1));
    EXPECT_EQ(node.call({"CLIENT", "UNBLOCK", id, reason}).integer, 1);
    return client.read();
  };
  EXPECT_EQ(unblocked("TIMEOUT"), "*-1\r\n");
  EXPECT_EQ(unblocked("ERROR"), "-UNBLOCKED client unblocked via CLIENT UNBLOCK\r\n");
  EXPECT_TRUE(has(node.info("cmdstat_blpop"), "calls=3,"));

  raw_client last = blocked_in("BLPOP q 0");
  EXPECT_EQ(node.stop(), 0);
  EXPECT_EQ(last.read(), "-CLUSTERDOWN The server is shutting down\r\n");
}

TEST_P(blocking, wakes_every_reader_of_a_stream_and_a_group_whose_stream_is_flushed) {
  node.call({"XGROUP", "CREATE", "s", "g", "$", "MKSTREAM"});
  raw_client far_ahead = blocked_in("XREAD BLOCK 0 STREAMS s 9-9");
  raw_client first = blocked_in("XREADGROUP GROUP g one BLOCK 0 STREAMS s >");
  raw_client second = blocked_in("XREADGROUP GROUP g two BLOCK 0 STREAMS s >");
  raw_client reader = blocked_in("XREAD BLOCK 0 STREAMS s $");
  node.call({"XADD", "s", "1-1", "f", "v"});
  EXPECT_TRUE(has(first.read(), "1-1"));
  EXPECT_TRUE(has(reader.read(), "1-1"));
  node.call({"FLUSHALL"});
  EXPECT_EQ(second.read().front(), '-');
  EXPECT_EQ(node.number("blocked_clients"), 1U);
}

TEST_P(blocking, with_short_timeouts_loses_and_repeats_no_element) {
  constexpr std::size_t elements = 300;
  std::vector<std::multiset<std::string>> taken(4);
  {
    std::vector<std::jthread> consumers;
    consumers.reserve(taken.size());
    for (std::multiset<std::string>& mine : taken) {
      consumers.emplace_back([&] {
        raw_client client = node.connect();
        while (!mine.contains("end")) {
          const raw_reply reply = client.call_parsed({"BLPOP", "q", "0.001"});
          if (!reply.elements.empty()) mine.insert(reply[1].text);
        }
      });
    }
    raw_client producer = node.connect();
    for (std::size_t n = 0; n < elements; ++n) producer.call({"RPUSH", "q", key_of(n)});
    producer.call({"RPUSH", "q", "end", "end", "end", "end"});
  }
  std::multiset<std::string> all;
  for (std::multiset<std::string>& mine : taken) all.merge(mine);
  for (std::size_t n = 0; n < elements; ++n) EXPECT_EQ(all.count(key_of(n)), 1U) << n;
}

}  // namespace
}  // namespace slotwise::test
