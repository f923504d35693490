// What a comparison with Valkey cannot show: scans under change, costs in device reads, and limits.
#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <list>
#include <map>
#include <set>

#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class on_three_workers : public ::testing::Test {
protected:
  // Runs `command` for each number below `count`, which takes the place of a final `#`.
  void repeat(const command_words& command, int count) {
    std::vector<command_words> commands(count, command);
    for (int number = 0; number < count; ++number) {
      for (std::string& word : commands[number]) {
        if (word.ends_with('#')) word.replace(word.size() - 1, 1, std::to_string(number));
      }
    }
    for (const std::string& reply : client.pipeline(commands)) ASSERT_NE(reply[0], '-') << reply;
  }

  // How often a scan meets each name that starts with `stays`. `meanwhile` runs between its calls.
  std::map<std::string, int> meetings(command_words command, std::size_t cursor_at,
                                      const std::function<void(int call)>& meanwhile) {
    std::map<std::string, int> met;
    int calls = 0;
    do {
      const raw_reply reply = client.call_parsed(command);
      command[cursor_at] = reply[0].text;
      EXPECT_GE(std::stoll(reply[0].text), 0);
      for (const raw_reply& name : reply[1].elements) {
        if (name.text.starts_with("stays")) ++met[name.text];
      }
      meanwhile(calls++);
    } while (command[cursor_at] != "0");
    EXPECT_GT(calls, 20);
    return met;
  }

  local::server node{{.engine = our_engine(), .flags = {"--workers", "3", "--cache", "64KiB"}}};
  raw_client client{node.address()};
};

TEST_F(on_three_workers, scan_meets_each_lasting_key_once_while_others_come_and_go) {
  repeat({"set", "stays#", "v"}, 500);
  repeat({"set", "stays{one slot}#", "v"}, 500);
  const auto met = meetings({"scan", "0", "count", "30"}, 1, [&](int call) {
    repeat({"set", "stays#", "rewritten"}, 20);
    for (const char* name : {"comes#", "comes{one slot}#"}) {
      repeat(call % 8 < 4 ? command_words{"set", name, "v"} : command_words{"del", name},
             100 * (call % 4 + 1));
    }
  });
  EXPECT_EQ(met.size(), 1000);
  for (const auto& [name, times] : met) EXPECT_EQ(times, 1) << name;
}

TEST_F(on_three_workers, hscan_meets_each_lasting_field_once_while_pages_split_and_join) {
  repeat({"hset", "hash", "stays#", "v"}, 600);
  const auto met = meetings({"hscan", "hash", "0", "count", "30", "novalues"}, 2, [&](int call) {
    command_words change{call % 2 == 0 ? "hset" : "hdel", "hash"};
    for (int number = 0; number < 100; ++number) {
      change.push_back("comes" + std::to_string(number));
      if (call % 2 == 0) change.emplace_back(1000, 'v');
    }
    EXPECT_EQ(client.call(change), ":100\r\n");
  });
  EXPECT_EQ(met.size(), 600);
  for (const auto& [name, times] : met) EXPECT_EQ(times, 1) << name;
}

TEST_F(on_three_workers, clients_that_wait_for_the_same_pages_lose_no_update) {
  repeat({"hset", "hash", "padding#", std::string(1000, 'v')}, 1000);
  ASSERT_EQ(node.stop(), 0);
  node.restart();
  std::list<raw_client> clients;
  for (int count = 0; count < 4; ++count) clients.emplace_back(node.address());
  for (int number = 0; number < 300; ++number) {
    const std::string name = std::to_string(number);
    for (raw_client& each : clients) each.send({"hincrby", "hash", name, "1"});
    std::set<std::int64_t> sums;
    for (raw_client& each : clients) sums.insert(each.read_parsed().integer);
    ASSERT_THAT(sums, ::testing::ElementsAre(1, 2, 3, 4)) << name;
  }
  EXPECT_GT(std::stoi(node.info("cache_misses")), 100);
}

TEST_F(on_three_workers, a_few_keys_or_those_of_one_tag_take_one_scan) {
  repeat({"set", "{tag}#", "v"}, 3);
  repeat({"set", "other#", "v"}, 6);
  raw_reply reply = client.call_parsed({"scan", "0"});
  EXPECT_EQ(reply[0].text, "0");
  EXPECT_EQ(reply[1].elements.size(), 9);

  repeat({"set", "other#", "v"}, 1000);
  reply = client.call_parsed({"scan", "0", "match", "{tag}*"});
  EXPECT_EQ(reply[0].text, "0");
  EXPECT_EQ(reply[1].elements.size(), 3);
  EXPECT_EQ(client.call_parsed({"keys", "other*"}).elements.size(), 1000);
}

TEST_F(on_three_workers, random_choices_come_to_every_key_and_field) {
  repeat({"set", "{tag}#", "v"}, 4);
  repeat({"set", "other#", "v"}, 5);
  repeat({"hset", "hash", "#", std::string(3000, 'v')}, 10);
  for (const command_words& pick :
       {command_words{"randomkey"}, {"hrandfield", "hash"}, {"hrandfield", "hash", "1"}}) {
    const auto replies = client.pipeline(std::vector(500, pick));
    EXPECT_EQ(std::set(replies.begin(), replies.end()).size(), 10) << pick[0];
  }
}

TEST_F(on_three_workers, an_expired_key_is_gone_for_every_command) {
  client.call({"set", "string", "v", "px", "20"});
  client.pipeline({{"hset", "hash", "f", std::string(20'000, 'v')}, {"pexpire", "hash", "20"}});
  ASSERT_TRUE(local::eventually([&] { return client.call({"exists", "hash"}) == ":0\r\n"; }));
  EXPECT_TRUE(local::eventually([&] { return client.call({"get", "string"}) == "$-1\r\n"; }));
  EXPECT_EQ(client.call({"keys", "*"}), "*0\r\n");
  EXPECT_EQ(client.call({"randomkey"}), "$-1\r\n");
  EXPECT_EQ(client.call({"append", "hash", "new"}), ":3\r\n");
  EXPECT_EQ(client.call({"ttl", "hash"}), ":-1\r\n");
}

TEST_F(on_three_workers, commands_that_need_no_value_read_none) {
  repeat({"set", "{k}#", std::string(20'000, 'v'), "ex", "1000"}, 6);
  ASSERT_EQ(node.stop(), 0);
  node.restart();
  for (const command_words& command : {command_words{"set", "{k}0", "v"},
                                       {"set", "{k}1", "v", "xx", "keepttl"},
                                       {"mset", "{k}2", "v", "{k}3", "v"},
                                       {"del", "{k}4"},
                                       {"exists", "{k}5"},
                                       {"type", "{k}5"},
                                       {"ttl", "{k}5"},
                                       {"expire", "{k}5", "10", "nx"}}) {
    node.call(command);
  }
  EXPECT_EQ(node.info("cache_misses"), "0");
  EXPECT_EQ(node.call({"strlen", "{k}5"}).integer, 20'000);
  EXPECT_EQ(node.info("cache_misses"), "1");
}

TEST_F(on_three_workers, what_would_be_too_large_or_too_slow_is_refused) {
  EXPECT_EQ(client.call({"setrange", "huge", "536870911", "x"}), ":536870912\r\n");
  EXPECT_EQ(client.call({"getrange", "huge", "-2", "-1"}), std::string("$2\r\n\0x\r\n", 8));
  EXPECT_THAT(client.call({"append", "huge", "x"}), HasSubstr("exceeds maximum allowed size"));
  EXPECT_THAT(client.call({"mget", "huge", "huge", "huge"}), HasSubstr("larger than 1 GiB"));

  const std::string text(10'000, 'a');
  client.call({"hset", text, text, "v"});
  EXPECT_THAT(client.call({"hrandfield", text, "-120000"}), HasSubstr("larger than 1 GiB"));
  EXPECT_THAT(client.call({"hrandfield", text, "-9223372036854775807"}),
              StartsWith("-ERR value is out of range"));

  const std::string pattern = "*" + text.substr(5000) + "b";
  for (const command_words& command : {command_words{"keys", pattern},
                                       {"scan", "0", "match", pattern},
                                       {"hscan", text, "0", "match", pattern}}) {
    EXPECT_THAT(client.call(command), HasSubstr("the pattern takes too long")) << command[0];
  }
  EXPECT_EQ(client.call({"keys", "*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b"}), "*0\r\n");
}

TEST_F(on_three_workers, msetex_refuses_keys_of_several_slots) {
  EXPECT_THAT(client.call({"msetex", "2", "a", "1", "b", "2"}), StartsWith("-CROSSSLOT"));
  EXPECT_EQ(client.call({"dbsize"}), ":0\r\n");
}

}  // namespace
}  // namespace slotwise::test
