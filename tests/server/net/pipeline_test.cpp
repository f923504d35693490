// The order of commands and replies, whichever workers and devices they wait for.
#include <map>
#include <thread>

#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

class pipeline : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(fsync, pipeline, testing::Values("interval", "always"));

TEST_P(pipeline, answers_in_order_across_workers_disk_reads_and_barriers) {
  constexpr std::size_t keys = 600;
  test_node node({.flags = {"--fsync", GetParam(), "--cache", "1MiB"}});
  node.fill(keys, 3 * kib);
  node.empty_the_cache();

  std::map<std::size_t, std::string> model;
  for (std::size_t n = 0; n < keys; ++n) model[n] = value_of(n, 3 * kib);
  std::vector<command_words> commands;
  std::vector<std::string> expected;
  const auto expect = [&](command_words command, std::string_view reply) {
    commands.push_back(std::move(command));
    expected.emplace_back(reply);
  };
  std::mt19937 random = seeded_random();
  for (std::size_t step = 0; step < 4000; ++step) {
    const std::size_t n = random() % (random() % 2 == 0 ? keys : 8);
    const std::string text = std::to_string(step);
    switch (random() % 40) {
      case 0: expect({"ECHO", text}, bulk(text)); break;
      case 1: expect({"DBSIZE"}, integer_reply(model.size())); break;
      case 2: expect({"GET"}, "-ERR wrong number of arguments for 'get' command\r\n"); break;
      case 3: expect({"DEL", key_of(n)}, integer_reply(model.erase(n))); break;
      case 4: expect({"SET", key_of(n), model[n] = value_of(step, 50 * kib)}, ok_reply); break;
      case 5:
      case 6: expect({"SET", key_of(n), model[n] = text}, ok_reply); break;
      case 9:
      case 10:
        expect({"MULTI"}, ok_reply);
        expect({"SET", key_of(n), model[n] = text}, "+QUEUED\r\n");
        expect({"GET", key_of(n)}, "+QUEUED\r\n");
        expect({"EXEC"}, "*2\r\n+OK\r\n" + bulk(text));
        break;
      case 7:
      case 8: expect({"APPEND", key_of(n), text}, integer_reply((model[n] += text).size())); break;
      default: expect({"GET", key_of(n)}, model.contains(n) ? bulk(model[n]) : null_reply);
    }
  }
  const std::vector<std::string> replies = node.connect().pipeline(commands);
  for (std::size_t at = 0; at < commands.size(); ++at) {
    ASSERT_EQ(replies.at(at), expected[at]) << "reply " << at << " to " << commands[at][0];
  }
}

TEST_P(pipeline, of_many_clients_loses_no_increment) {
  test_node node({.flags = {"--fsync", GetParam()}});
  std::vector<command_words> increments;
  for (std::size_t n = 0; n < 1000; ++n) increments.push_back({"INCR", key_of(n % 10)});
  {
    std::vector<std::jthread> clients;
    while (clients.size() < 6) clients.emplace_back([&] { node.connect().pipeline(increments); });
  }
  for (std::size_t n = 0; n < 10; ++n) EXPECT_EQ(node.call({"GET", key_of(n)}).text, "600");
}

TEST(disk_reads, of_a_pipeline_overlap_and_hold_up_no_other_client) {
  constexpr std::size_t keys = 60;
  test_node node({.flags = {"--workers", "1"}});
  node.fill(keys, 8 * kib);
  node.empty_the_cache();
  const std::size_t reads_before = node.number("device_reads");
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});

  raw_client client = node.connect();
  std::string reads;
  for (std::size_t n = 0; n < keys; ++n) reads += encode_command({"GET", key_of(n)});
  client.send_bytes(reads);
  EXPECT_TRUE(
      local::eventually([&] { return node.number("device_reads") >= reads_before + keys; }));
  EXPECT_EQ(node.connect().call({"EXISTS", key_of(0)}), integer_reply(1));
  EXPECT_EQ(client.try_read(0ms), std::nullopt);

  node.call({"FAULT", "CLEAR"});
  for (std::size_t n = 0; n < keys; ++n) ASSERT_EQ(client.read(), bulk(value_of(n, 8 * kib)));
}

TEST(disk_reads, may_outlast_their_client) {
  test_node node;
  node.fill(30, kib);
  node.empty_the_cache();
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  for (const std::string command : {"get key:1\nget key:2\nget key:3\nget key:4\n", "keys *\n"}) {
    raw_client leaving = node.connect();
    leaving.send_bytes(command);
    ASSERT_TRUE(node.has_parsed(command.substr(0, 3)));
    leaving.reset_on_close();
  }
  EXPECT_TRUE(local::eventually([&] { return node.number("connected_clients") == 1; }));
  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(node.call({"KEYS", "*"}).elements.size(), 30U);
}

TEST(requests, may_be_lines_or_arrays_and_split_anywhere) {
  test_node node;
  raw_client client = node.connect();
  const std::string stream = "\r\nsEt \"a b\" '1 2'\n*0\r\n*-1\r\n" +
                             encode_command({"APPEND", "a b", "\r\n"}) + "GET \"a\\x20b\"\r\n";
  for (const char byte : stream) {
    client.send_bytes({&byte, 1});
    node.call({"PING"});  // Time for the server to read it alone.
  }
  EXPECT_EQ(client.read(), ok_reply);
  EXPECT_EQ(client.read(), integer_reply(5));
  EXPECT_EQ(client.read(), bulk("1 2\r\n"));
}

TEST(requests, that_are_malformed_end_the_connection_after_the_earlier_replies) {
  test_node node;
  for (const auto& [bytes, problem] : std::map<std::string, std::string>{
           {"*x\r\n", "invalid multibulk length"},
           {"*01\r\n", "invalid multibulk length"},
           {"*" + std::string(100, '1'), "too big mbulk count string"},
           {"*1\r\n$-1\r\n", "invalid bulk length"},
           {"*1\r\n$+4\r\n", "invalid bulk length"},
           {"*1\r\n:4\r\n", "expected '$', got ':'"},
           {"*1\r\n$4\r\nPINGxx", "invalid CRLF in request"},
           {"GET \"a\r\n", "unbalanced quotes in request"}}) {
    raw_client client = node.connect();
    client.send_bytes("GET a\nGET b\nGET c\n" + bytes + "SET a 1\r\n");
    EXPECT_EQ(client.read_until_closed(),
              repeated("$-1\r\n", 3) + "-ERR Protocol error: " + problem + "\r\n");
  }
}

TEST(requests, in_the_body_of_an_http_request_never_run) {
  test_node node;
  for (const std::string head : {"POST / HTTP/1.1\r\n", "PUT / HTTP/1.1\r\nHost: a.test\r\n"}) {
    raw_client browser = node.connect();
    browser.send_bytes(head + "\r\nSET a 1\r\n");
    EXPECT_TRUE(browser.closes());
  }
  EXPECT_EQ(node.call({"DBSIZE"}).integer, 0);
  EXPECT_TRUE(node.logs("it sent HTTP"));
}

TEST(requests, are_all_answered_after_a_half_close) {
  test_node node;
  node.fill(3, 100 * kib);
  raw_client client = node.connect();
  client.send_bytes(repeated("GET key:0\nGET key:1\nGET key:2\n", 40) + "PING\n*2\r\n$3\r\nDEL");
  client.half_close();
  std::string three;
  for (std::size_t n = 0; n < 3; ++n) three += bulk(value_of(n, 100 * kib));
  EXPECT_TRUE(client.read_until_closed() == repeated(three, 40) + "+PONG\r\n");
}

TEST(requests, are_refused_with_the_cause) {
  test_node node;
  raw_client client = node.connect();
  EXPECT_EQ(client.call({"MGET", "a", "b"}),
            "-CROSSSLOT Keys in request don't hash to the same slot\r\n");
  EXPECT_TRUE(has(client.call({"MSETEX", "2", "a", "1", "b", "2"}), "-CROSSSLOT"));
  EXPECT_EQ(client.call({"MSETEX", "3", "a", "1", "b", "2"}), "-ERR syntax error\r\n");
  EXPECT_TRUE(has(client.call({"MODULE", "LIST"}), "does not have this command"));
}

TEST(pause, of_writes_holds_them_and_what_follows_them_but_no_other_read) {
  test_node node;
  node.call({"SET", "kept", "1"});
  node.call({"CLIENT", "PAUSE", "600000", "WRITE"});
  raw_client writer = node.connect();
  writer.send_bytes("SET a 1\nSET b 2\nGET a\nDBSIZE\n");
  raw_client flusher = node.connect();
  flusher.send_bytes("FLUSHALL\n");
  ASSERT_TRUE(node.has_parsed("dbsize") && node.has_parsed("flushall"));
  EXPECT_EQ(node.connect().call({"GET", "a"}), null_reply);
  EXPECT_EQ(writer.try_read(30ms), std::nullopt);

  // What a client had sent never runs once it has been killed.
  EXPECT_EQ(flusher.try_read(0ms), std::nullopt);
  const std::string list = node.call({"CLIENT", "LIST"}).text;
  const std::size_t line = list.rfind("id=", list.find("cmd=flushall"));
  node.call({"CLIENT", "KILL", "ID", std::to_string(std::stoull(list.substr(line + 3)))});
  EXPECT_EQ(flusher.read_until_closed(), "");

  node.call({"CLIENT", "UNPAUSE"});
  for (const std::string reply : {"+OK\r\n", "+OK\r\n", "$1\r\n1\r\n", ":3\r\n"}) {
    EXPECT_EQ(writer.read(), reply);
  }
  EXPECT_EQ(node.call({"DBSIZE"}).integer, 3);
}

TEST(pause, keeps_no_client_that_has_given_up) {
  test_node node;
  node.call({"SET", "kept", "1"});
  node.call({"CLIENT", "PAUSE", "600000", "WRITE"});
  for (const auto* command : {"SET a 1\n", "SET b 1\n", "SET c 1\n", "FLUSHALL\n"}) {
    raw_client leaving = node.connect();
    leaving.send_bytes(command);
    leaving.half_close();
    EXPECT_EQ(leaving.read_until_closed(), "");
  }
  node.call({"CLIENT", "UNPAUSE"});
  EXPECT_FALSE(local::eventually([&] { return node.call({"DBSIZE"}).integer != 1; }, 100ms));
  EXPECT_EQ(node.call({"GET", "kept"}).text, "1");
}

TEST(pause, of_all_can_be_ended_and_ends_by_itself) {
  test_node node;
  raw_client client = node.connect();
  node.call({"CLIENT", "PAUSE", "600000"});
  client.send({"PING"});
  EXPECT_EQ(client.try_read(50ms), std::nullopt);
  node.call({"CLIENT", "UNPAUSE"});
  EXPECT_EQ(client.read(), pong_reply);

  node.call({"CLIENT", "PAUSE", "30", "ALL"});
  EXPECT_EQ(client.call({"GET", "a"}), null_reply);
}

TEST(pause, keeps_expired_keys_absent_but_undeleted) {
  test_node node;
  node.connect().pipeline({{"SET", "a", "1", "PX", "500"}, {"CLIENT", "PAUSE", "600000", "WRITE"}});
  const std::size_t expired = node.number("expired_keys");  // 0, unless this machine is very slow.
  ASSERT_TRUE(local::eventually([&] { return node.call({"EXISTS", "a"}).integer == 0; }));
  EXPECT_FALSE(local::eventually([&] { return node.number("expired_keys") > expired; }, 200ms));
  node.call({"CLIENT", "UNPAUSE"});
  EXPECT_TRUE(local::eventually([&] { return node.number("expired_keys") == 1; }));
}

TEST(injected_latency, delays_replies_but_not_commands) {
  test_node node;
  raw_client client = node.connect();
  node.call({"FAULT", "LATENCY", "60000", "FOR", "600000"});
  client.send_bytes("INCR a\nINCR b\nINCR a\n");
  EXPECT_EQ(client.try_read(100ms), std::nullopt);
  client.send({"FAULT", "CLEAR"});  // It runs only after the three.
  for (const std::string reply : {":1\r\n", ":1\r\n", ":2\r\n", "+OK\r\n"}) {
    EXPECT_EQ(client.read(), reply);
  }
}

}  // namespace
}  // namespace slotwise::test
