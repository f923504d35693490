// What clients can make the server hold, and how it refuses more.
#include <sys/resource.h>

#include "server/net/pushes.hpp"
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view too_many_clients = "-ERR max number of clients reached\r\n";

/// The largest number that CLIENT LIST gives for `field`.
std::size_t most(test_node& node, const std::string& field) {
  const std::string list = node.call({"CLIENT", "LIST"}).text;
  const std::string label = ' ' + field + '=';
  std::size_t largest = 0;
  for (auto at = list.find(label); at != std::string::npos; at = list.find(label, at + 1)) {
    largest = std::max<std::size_t>(largest, std::stoull(list.substr(at + label.size())));
  }
  return largest;
}

TEST(limits, are_named_as_soon_as_a_request_announces_more) {
  test_node node;
  const auto refusal = [&](const std::string& bytes) {
    raw_client client = node.connect();
    client.send_bytes(bytes);
    return client.read_until_closed();
  };
  EXPECT_EQ(refusal("*1048577\r\n"),
            "-ERR Protocol error: invalid multibulk length: the limit is 1048576 words\r\n");
  // The refusal must survive the input that follows it.
  EXPECT_EQ(refusal("*1\r\n$536870913\r\n" + std::string(8 * mib, 'x')),
            "-ERR Protocol error: invalid bulk length: the limit is 536870912 bytes\r\n");
  EXPECT_EQ(refusal(std::string(64 * kib + 1, 'x')),
            "-ERR Protocol error: too big inline request: the limit is 65536 bytes\r\n");
}

TEST(limits, take_a_key_of_one_mebibyte_and_no_more) {
  test_node node;
  raw_client client = node.connect();
  const std::string key(mib, 'k');
  EXPECT_EQ(client.call({"SET", key + 'k', "1"}),
            "-ERR key is too long: the limit is 1048576 bytes\r\n");
  EXPECT_EQ(client.call({"SET", key, "1"}), ok_reply);
  EXPECT_EQ(client.call({"GET", key}), bulk("1"));
}

TEST(limits, memory_follows_the_bytes_received_and_not_the_lengths_announced) {
  test_node node;
  raw_client client = node.connect();
  client.send_bytes("*1048576\r\n$3\r\nSET\r\n$536870912\r\n" + std::string(mib, 'x'));
  EXPECT_TRUE(local::eventually([&] { return most(node, "qbuf") > mib; }));
  EXPECT_LT(most(node, "tot-mem"), 2 * mib);
}

TEST(a_client_that_does_not_read, holds_little_and_later_gets_every_reply) {
  constexpr std::size_t reads = 300;
  test_node node;
  node.fill(10, 512 * kib);
  raw_client client = node.connect();
  std::string commands;
  for (std::size_t n = 0; n < reads; ++n) commands += encode_command({"GET", key_of(n % 10)});
  client.send_bytes(commands);

  ASSERT_TRUE(local::eventually([&] { return most(node, "omem") >= 256 * kib; }));
  EXPECT_FALSE(local::eventually([&] { return most(node, "tot-mem") > 8 * mib; }, 300ms));
  EXPECT_LT(most(node, "tot-cmds"), reads);
  for (std::size_t n = 0; n < reads; ++n) {
    ASSERT_TRUE(client.read() == bulk(value_of(n % 10, 512 * kib))) << n;
  }
  EXPECT_TRUE(local::eventually([&] { return most(node, "tot-mem") < 64 * kib; }));
}

TEST(a_client_that_does_not_read, can_finish_writing_its_pipeline) {
  constexpr std::size_t pairs = 500;  // Far more than the sockets hold, in both directions.
  test_node node;
  std::string commands;
  for (std::size_t n = 0; n < pairs; ++n) {
    commands += encode_command({"SET", key_of(n % 7), value_of(n, 64 * kib)});
    commands += encode_command({"GET", key_of(n % 7)});
  }
  raw_client client = node.connect();
  client.send_bytes(commands);
  for (std::size_t n = 0; n < pairs; ++n) {
    ASSERT_EQ(client.read(), ok_reply);
    ASSERT_TRUE(client.read() == bulk(value_of(n, 64 * kib))) << n;
  }
}

TEST(clients_that_hold_too_much_together, are_closed_until_the_rest_fit) {
  test_node node({.flags = {"--client-memory", "40MiB"}});
  node.fill(1, 12 * mib);
  raw_client modest = node.connect();
  raw_client protected_reader = node.connect();
  protected_reader.call({"CLIENT", "NO-EVICT", "on"});
  protected_reader.send({"GET", key_of(0)});
  std::vector<raw_client> hoarders;
  while (hoarders.size() < 8) {
    hoarders.push_back(node.connect());
    hoarders.back().send_bytes(repeated("GET key:0\n", 100));
  }
  EXPECT_TRUE(local::eventually([&] { return node.number("evicted_clients") >= 5; }));
  EXPECT_TRUE(node.logs("of --client-memory"));
  EXPECT_EQ(modest.call({"STRLEN", key_of(0)}), integer_reply(12 * mib));
  EXPECT_TRUE(protected_reader.read() == bulk(value_of(0, 12 * mib)));
  EXPECT_LT(node.number("evicted_clients"), hoarders.size());

  for (raw_client& each : hoarders) each.reset_on_close();
  hoarders.clear();
  EXPECT_TRUE(local::eventually([&] { return node.number("mem_clients_normal") == 0; }));
}

TEST(clients_that_hold_too_much_together, include_those_that_never_finish_a_request) {
  test_node node({.flags = {"--client-memory", "4MiB"}});
  raw_client client = node.connect();
  client.try_send_bytes("*1\r\n$536870912\r\n" + std::string(8 * mib, 'x'), 30s);
  EXPECT_TRUE(client.closes());
  EXPECT_EQ(node.call({"SET", "a", "1"}).text, "OK");
}

TEST(a_reply_that_all_clients_together_may_not_hold, is_refused_before_it_is_built) {
  test_node node({.flags = {"--client-memory", "4MiB"}});
  node.fill(1, mib);
  const std::string key = key_of(0);
  EXPECT_TRUE(has(node.connect().call({"MGET", key, key, key, key, key}), "--client-memory"));
}

TEST(a_client_too_many, is_told_so_until_there_is_room) {
  test_node node({.flags = {"--max-clients", "2"}});
  raw_client second = node.connect();
  ASSERT_EQ(second.call({"PING"}), pong_reply);
  std::vector<raw_client> refused;
  while (refused.size() < 50) {
    refused.push_back(node.connect());
    if (refused.size() < 10) refused.back().send({"SET", "a", std::string(100 * kib, 'x')});
    EXPECT_EQ(refused.back().read_until_closed(), too_many_clients);
  }
  EXPECT_EQ(node.number("rejected_connections"), refused.size());
  second.send({"QUIT"});
  EXPECT_EQ(second.read_until_closed(), ok_reply);
  EXPECT_TRUE(local::eventually([&] { return node.number("connected_clients") == 1; }));
  EXPECT_EQ(node.connect().call({"EXISTS", "a"}), integer_reply(0));
}

TEST(a_client_too_many, for_the_open_files_is_told_so_too) {
  test_node node({.launcher = {"prlimit", "--nofile=120"}});
  EXPECT_TRUE(node.logs("the limit of 120 open files leaves room for 32 clients"));
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "UBSan needs a pipe to look at an object, and calls any invalid without one";
#endif
  // Fewer than it has counted on, so that accept fails.
  const rlimit fewer{40, 40};
  ASSERT_EQ(::prlimit(node.pid(), RLIMIT_NOFILE, &fewer, nullptr), 0);
  std::vector<raw_client> clients;
  while (clients.size() < 60) clients.push_back(node.connect());
  EXPECT_EQ(clients.back().read_until_closed(), too_many_clients);
  EXPECT_TRUE(node.logs("no file descriptor is left"));
  EXPECT_EQ(clients.front().call({"PING"}), pong_reply);
  clients.clear();
  EXPECT_TRUE(local::eventually([&] { return node.number("connected_clients") == 1; }));
  EXPECT_EQ(node.connect().call({"PING"}), pong_reply);
}

TEST(a_slow_subscriber, is_closed_at_its_limit_while_another_hears_everything) {
  test_node node;
  raw_client slow = node.connect();
  raw_client quick = node.connect();
  slow.call({"SUBSCRIBE", "a"});
  quick.call({"SUBSCRIBE", "a"});
  std::size_t published = 0;
  for (std::int64_t receivers = 2; receivers == 2; ++published) {
    receivers = node.call({"PUBLISH", "a", value_of(published, mib)}).integer;
    ASSERT_TRUE(quick.read_parsed()[2].text == value_of(published, mib));
    ASSERT_LT(published, 100U);
  }
  EXPECT_GT(published, 32U);
  EXPECT_TRUE(node.logs("pushes"));
  EXPECT_TRUE(slow.closes());
  EXPECT_EQ(node.number("client_output_buffer_limit_disconnections"), 1U);
  EXPECT_EQ(node.call({"PUBLISH", "a", "m"}).integer, 1);
}

TEST(a_full_store, that_evicts_a_key_tells_the_client_that_has_cached_it) {
  test_node node({.flags = {"--capacity", "32MiB", "--workers", "1", "--when-full", "evict"}});
  node.call({"SET", "cold", "v"});
  raw_client cache = resp3_client(node.address(), {"CLIENT", "TRACKING", "ON"});
  ASSERT_EQ(said(cache, {"GET", "cold"}), "v");
  push_list told;
  for (std::size_t n = 0; told.empty() && n < 4096; ++n) {
    node.try_call({"SET", key_of(n), value_of(n, 64 * kib)});
    told = pushed_so_far(cache);
  }
  EXPECT_EQ(told, push_list{"invalidate cold"});
  EXPECT_EQ(said(cache, {"GET", "cold"}), "nil");
}

TEST(a_full_store, refuses_writes_but_serves_reads_and_deletes_and_then_writes_again) {
  test_node node({.flags = {"--capacity", "32MiB", "--workers", "1"}});
  raw_client client = node.connect();
  std::size_t stored = 0;
  std::string reply;
  while ((reply = client.call({"SET", key_of(stored), value_of(stored, 64 * kib)})) == ok_reply) {
    ASSERT_LT(++stored, 512U);
  }
  EXPECT_TRUE(reply.starts_with("-OOM ") && has(reply, "--capacity") && has(reply, "--when-full"))
      << reply;
  EXPECT_EQ(client.call({"PING"}), pong_reply);
  EXPECT_EQ(client.call({"GET", key_of(0)}), bulk(value_of(0, 64 * kib)));
  for (std::size_t n = 0; n < stored / 4; ++n) {
    ASSERT_EQ(client.call({"DEL", key_of(n)}), integer_reply(1));
  }
  EXPECT_TRUE(local::eventually(
      [&] { return client.call({"SET", "again", value_of(0, 64 * kib)}) == ok_reply; }));
}

}  // namespace
}  // namespace slotwise::test
