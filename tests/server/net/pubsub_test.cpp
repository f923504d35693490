// Pub/sub on one real server with several workers.
#include <array>
#include <thread>

#include "server/net/pushes.hpp"
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

TEST(published_messages, reach_every_worker_in_one_order_that_keeps_each_publishers) {
  constexpr std::size_t each = 300;
  const test_node node;
  std::vector<raw_client> listeners;
  for (int i = 0; i < 3; ++i) {
    listeners.push_back(resp3_client(node.address(), {"SUBSCRIBE", "a"}));
    ASSERT_EQ(said(listeners.back(), {"SSUBSCRIBE", "b"}), "ssubscribe b 1");
  }
  const auto publish = [&](const std::string& who) {
    std::vector<command_words> all;
    for (std::size_t n = 0; n < each; ++n) {
      const std::string text = who + std::to_string(n);
      all.push_back({n % 2 == 0 ? "PUBLISH" : "SPUBLISH", n % 2 == 0 ? "a" : "b", text});
    }
    EXPECT_EQ(std::ranges::count(node.connect().pipeline(all), integer_reply(3)), std::ssize(all));
  };
  {
    const std::jthread other(publish, "x");
    publish("y");
  }

  const push_list first = pushed_so_far(listeners[0]);
  ASSERT_EQ(first.size(), 2 * each);
  std::array<std::size_t, 2> next{};
  for (const std::string& message : first) {
    const std::string text = message.substr(message.rfind(' ') + 1);
    ASSERT_EQ(text.substr(1), std::to_string(next.at(text[0] == 'x' ? 0 : 1)++));
  }
  EXPECT_EQ(pushed_so_far(listeners[1]), first);
  EXPECT_EQ(pushed_so_far(listeners[2]), first);
}

TEST(published_messages, that_were_counted_come_before_the_end_of_a_subscription_and_none_after) {
  const test_node node;
  raw_client listener = node.connect();
  std::size_t counted = 0;
  std::size_t received = 0;
  {
    const std::jthread publisher([&](const std::stop_token& stop) {
      raw_client client = node.connect();
      while (!stop.stop_requested()) {
        const auto counts = client.pipeline(std::vector<command_words>(20, {"PUBLISH", "a", "m"}));
        counted += static_cast<std::size_t>(std::ranges::count(counts, integer_reply(1)));
      }
    });
    for (int round = 0; round < 30; ++round) {
      ASSERT_EQ(said(listener, {"SUBSCRIBE", "a"}), "subscribe a 1");
      const bool resets = round % 2 == 0;
      ASSERT_EQ(heard(listener), "message a m");
      listener.send({resets ? "RESET" : "UNSUBSCRIBE"});
      std::string last;
      for (++received; (last = heard(listener)) == "message a m";) ++received;
      ASSERT_EQ(last, resets ? "RESET" : "unsubscribe a 0");
      ASSERT_EQ(said(listener, {"PING"}), "PONG");
    }
  }
  EXPECT_EQ(received, counted);
}

TEST(published_messages, of_a_transaction_leave_once_and_only_if_it_commits) {
  test_node node;
  node.call({"SET", "k", "on the device"});
  node.empty_the_cache();  // So that the first attempt has to wait, and is thrown away.
  raw_client listener = resp3_client(node.address(), {"SUBSCRIBE", "a"});
  raw_client client = node.connect();
  const std::vector<command_words> transaction = {
      {"MULTI"}, {"PUBLISH", "a", "once"}, {"GET", "k"}, {"EXEC"}};
  EXPECT_EQ(spelled(parse_reply(client.pipeline(transaction).back())), "1 on the device");
  client.call({"WATCH", "k"});
  node.call({"DEL", "k"});
  EXPECT_EQ(client.pipeline(transaction).back(), "*-1\r\n");
  EXPECT_EQ(pushed_so_far(listener), push_list{"message a once"});
}

TEST(published_messages, reach_a_client_that_waits_and_are_forgotten_with_one_that_leaves) {
  test_node node;
  {
    raw_client listener = resp3_client(node.address(), {"PSUBSCRIBE", "a*"});
    listener.send({"BLPOP", "list", "0"});
    ASSERT_TRUE(local::eventually([&] { return node.number("blocked_clients") == 1; }));
    EXPECT_EQ(node.call({"PUBLISH", "ab", "m"}).integer, 1);
    EXPECT_EQ(heard(listener), "pmessage a* ab m");
    EXPECT_TRUE(has(node.call({"CLIENT", "LIST", "TYPE", "pubsub"}).text, " sub=0 psub=1 "));
    EXPECT_EQ(node.info("pubsub_clients") + node.info("pubsub_patterns"), "11");
    EXPECT_EQ(node.call({"CLIENT", "KILL", "TYPE", "pubsub"}).integer, 1);
  }
  EXPECT_EQ(node.call({"PUBLISH", "ab", "m"}).integer, 0);
  EXPECT_EQ(node.info("pubsub_clients") + node.info("pubsub_patterns"), "00");
}

}  // namespace
}  // namespace slotwise::test
