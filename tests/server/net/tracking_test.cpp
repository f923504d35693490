// CLIENT TRACKING on one real server with several workers.
#include <map>
#include <set>
#include <thread>

#include <slotwise/slot.hpp>

#include "server/net/pushes.hpp"
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

raw_client tracking_client(const test_node& node, const command_words& options = {}) {
  command_words command = {"CLIENT", "TRACKING", "ON"};
  command.insert(command.end(), options.begin(), options.end());
  return resp3_client(node.address(), command);
}

/// What a client keeps that believes every reply until it is told otherwise.
class naive_cache {
public:
  explicit naive_cache(raw_client client) : client_(std::move(client)) {}

  void fill(std::size_t keys) {
    std::string reads;
    for (std::size_t n = 0; n < keys; ++n) reads += encode_command({"GET", key_of(n)});
    client_.send_bytes(reads);
    for (std::size_t n = 0; n < keys; ++n) {
      const std::string value = next_reply();
      values[key_of(n)] = value;
    }
  }

  void catch_up() {
    client_.send({"PING"});
    next_reply();
  }

  std::map<std::string, std::string> values;

private:
  std::string next_reply() {
    for (;;) {
      const raw_reply next = client_.read_parsed();
      if (next.kind != resp::type::push) return spelled(next);
      for (const raw_reply& key : next[1].elements) values.erase(key.text);
    }
  }

  raw_client client_;
};

TEST(invalidations, never_overtake_the_reply_that_they_concern) {
  test_node node;
  node.call({"CONFIG", "SET", "tracking-table-max-keys", "0"});
  node.fill(30, 1);
  for (const command_words& options : {command_words{}, command_words{"BCAST"}}) {
    naive_cache cache(tracking_client(node, options));
    raw_client writer = node.connect();
    for (std::size_t round = 0; round < 20; ++round) {
      const std::string value = std::to_string(options.size() * 100 + round);
      std::vector<command_words> writes;
      for (std::size_t n = 0; n < 30; ++n) writes.push_back({"SET", key_of(n), value});
      {
        const std::jthread racing([&] { writer.pipeline(writes); });
        cache.fill(30);
      }
      cache.catch_up();
      for (const auto& [key, cached] : cache.values) ASSERT_EQ(cached, value) << key;
    }
  }
}

TEST(invalidations, wait_for_a_reply_that_another_workers_command_holds_back) {
  test_node node;
  raw_client client = tracking_client(node);
  const auto key_of_worker = [](std::size_t worker) {
    std::size_t n = 0;
    while (to_index(slot_of(key_of(n))) % 3 != worker) ++n;
    return key_of(n);
  };
  const std::string read = key_of_worker(1);
  node.call({"CONFIG", "SET", "tracking-table-max-keys", "1"});
  node.call({"CLIENT", "PAUSE", "60000", "WRITE"});
  // The read runs at once, and its worker has no room to track it.
  client.send_bytes(encode_command({"SET", key_of_worker(0), "1"}) + encode_command({"GET", read}));
  ASSERT_TRUE(local::eventually([&] {
    return static_cast<bool>(has(http_get(node.metrics_address(), "/metrics").body,
                                 "\nslotwise_server_invalidations_total 1\n"));
  }));
  node.call({"CLIENT", "UNPAUSE"});
  EXPECT_EQ(heard(client), "OK");
  EXPECT_EQ(heard(client), "nil");
  EXPECT_EQ(heard(client), "invalidate " + read);
}

TEST(invalidations, and_messages_come_behind_the_reply_to_the_clients_own_write) {
  test_node node({.flags = {"--fsync", "always"}});
  raw_client client = tracking_client(node);
  client.call({"SUBSCRIBE", "c"});
  for (std::size_t n = 0; n < 6; ++n) {
    client.pipeline({{"GET", key_of(n)}, {"MULTI"}, {"INCR", key_of(n)}, {"PUBLISH", "c", "m"}});
    ASSERT_EQ(said(client, {"EXEC"}), "1 1");
    ASSERT_EQ(pushed_so_far(client), (push_list{"invalidate " + key_of(n), "message c m"}));
  }
}

TEST(invalidations, tell_once_of_a_change_to_a_page_of_an_expiry_and_of_a_flush) {
  test_node node;
  raw_client client = tracking_client(node);
  node.call({"SET", "large", std::string(100 * kib, 'x')});
  client.call({"GETRANGE", "large", "0", "0"});
  node.call({"SETRANGE", "large", "50000", "y"});
  node.call({"SETRANGE", "large", "50001", "y"});
  EXPECT_EQ(pushed_so_far(client), push_list{"invalidate large"});

  // In one step, since the key may be gone at any time after it.
  client.pipeline({{"CLIENT", "TRACKING", "ON", "NOLOOP"},
                   {"MULTI"},
                   {"SET", "brief", "v", "PX", "1"},
                   {"GET", "brief"},
                   {"EXEC"}});
  EXPECT_EQ(heard(client), "invalidate brief");

  node.fill(30, 1);
  client.call({"GET", "absent"});
  EXPECT_EQ(node.number("tracking_total_keys"), 1U);
  node.call({"FLUSHALL"});
  EXPECT_EQ(node.number("tracking_total_keys"), 0U);
  EXPECT_EQ(pushed_so_far(client), push_list{"invalidate nil"});
}

TEST(invalidations, are_broadcast_for_an_expiry_although_the_store_has_no_name_for_it) {
  test_node node;
  raw_client client = tracking_client(node, {"BCAST", "PREFIX", "a:", "NOLOOP"});
  client.pipeline({{"SET", "b:1", "v", "PX", "1"}, {"SET", "a:1", "v", "PX", "1"}});
  EXPECT_EQ(heard(client), "invalidate a:1");
  node.call({"MSET", "a:{1}1", "v", "b:{1}", "v", "a:{1}2", "v"});
  EXPECT_EQ(pushed_so_far(client), push_list{"invalidate a:{1}1 a:{1}2"});
}

TEST(invalidations, tell_of_every_key_that_a_full_table_drops) {
  test_node node({.flags = {"--tracking-table-max-keys", "30"}});
  naive_cache cache(tracking_client(node));
  cache.fill(200);
  cache.catch_up();
  EXPECT_EQ(cache.values.size(), 30U);
  EXPECT_EQ(node.number("tracking_total_keys"), 30U);

  node.call({"CONFIG", "SET", "tracking-table-max-keys", "4"});
  EXPECT_TRUE(local::eventually([&] { return node.number("tracking_total_keys") == 4; }));
  cache.catch_up();
  EXPECT_EQ(cache.values.size(), 4U);
  node.fill(200, 1);
  cache.catch_up();
  EXPECT_TRUE(cache.values.empty());
}

TEST(invalidations, follow_client_caching_through_a_pipeline_and_a_transaction) {
  test_node node;
  raw_client client = tracking_client(node, {"OPTIN"});
  std::vector<command_words> reads;
  for (std::size_t n = 0; n < 10; ++n) {
    if (n % 5 == 0) reads.push_back({"CLIENT", "CACHING", "YES"});
    reads.push_back({"GET", key_of(n)});
  }
  client.pipeline(reads);
  client.pipeline({{"CLIENT", "CACHING", "YES"}, {"MULTI"}, {"PING"}, {"GET", key_of(11)}});
  client.pipeline({{"EXEC"}, {"GET", key_of(12)}});
  node.fill(13, 1);
  const push_list told = pushed_so_far(client);
  EXPECT_EQ(
      std::multiset(told.begin(), told.end()),
      (std::multiset<std::string>{"invalidate key:0", "invalidate key:11", "invalidate key:5"}));

  client.call({"CLIENT", "TRACKING", "OFF"});
  EXPECT_EQ(node.number("tracking_clients"), 0U);
}

}  // namespace
}  // namespace slotwise::test
