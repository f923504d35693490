// What RedisShake 4.2 sends to a target: its greeting, the commands that rebuild each value of a
// snapshot, payloads, and the writes that the source replicates. Any error would stop it.
#include <slotwise/local/files.hpp>
#include <slotwise/local/server.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "server/commands/whole_value.hpp"
#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

class redis_shake : public ::testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    const auto engine = local::find_engine(GetParam());
    if (!engine) return go_without(std::string("needs ") + GetParam());
    origin.emplace(local::server_options{.engine = *engine,
                                         .config = {"appendonly yes", "appendfsync always"}});
    source.emplace(origin->address());
    ASSERT_EQ(target.call({"auth", "default", "secret"}), "+OK\r\n");
  }

  static void send(raw_client& server, const std::vector<command_words>& commands) {
    const std::vector<std::string> replies = server.pipeline(commands);
    for (std::size_t at = 0; at < replies.size(); ++at) {
      EXPECT_NE(replies[at][0], '-') << commands[at][0] << ": " << replies[at];
    }
  }

  // The append-only file has what a replica would get. RedisShake leaves out MULTI and EXEC.
  std::vector<command_words> replicated() const {
    std::istringstream in(
        local::read_file(origin->directory() / "appendonlydir" / "appendonly.aof.1.incr.aof"));
    std::vector<command_words> commands;
    const auto header = [&in] {
      std::string line;
      return std::getline(in, line) ? std::stoul(line.substr(1)) : 0;
    };
    while (const std::size_t count = header()) {
      command_words words(count);
      for (std::string& word : words) {
        word.resize(header());
        in.read(word.data(), std::ssize(word)).ignore(2);
      }
      if (count > 1) commands.push_back(words);
    }
    return commands;
  }

  // Each server has its own idea of when a consumer was seen.
  void expect_the_same_keys(std::size_t count) {
    const std::vector<raw_reply> keys = source->call_parsed({"keys", "*"}).elements;
    EXPECT_EQ(keys.size(), count);
    EXPECT_EQ(target.call({"dbsize"}), source->call({"dbsize"}));
    for (const raw_reply& key : keys) {
      EXPECT_EQ(value_in(target, key.text, "name pending"),
                value_in(*source, key.text, "name pending"));
      EXPECT_EQ(target.call({"pexpiretime", key.text}), source->call({"pexpiretime", key.text}));
    }
  }

  local::server node{{.engine = our_engine(), .password = "secret"}};
  raw_client target{node.address()};
  std::optional<local::server> origin;
  std::optional<raw_client> source;
};

TEST_P(redis_shake, finds_the_slots_and_rebuilds_a_snapshot) {
  EXPECT_EQ(target.call({"ping"}), "+PONG\r\n");
  EXPECT_THAT(target.call({"info", "replication"}), ::testing::StartsWith("$"));
  const command_words line = words_in(target.call_parsed({"cluster", "nodes"}).text);
  ASSERT_EQ(line.size(), 9);
  EXPECT_THAT(line[1], ::testing::StartsWith("127.0.0.1:" + std::to_string(node.port()) + "@"));
  EXPECT_THAT(line[2], ::testing::HasSubstr("master"));
  EXPECT_EQ(line[8], "0-16383");

  auto rebuild = lines({"FLUSHALL", "select 0", "set s v", "rpush l a", "rpush l b", "sadd e a",
                        "hset h a b", "zadd z 1.500000 a", "zadd z +Inf b", "zadd z -Inf c",
                        "xadd empty MAXLEN 0 0-1 x y", "xsetid empty 7-7", "xadd x 1-1 a b",
                        "xadd x 2-0 a c", "xsetid x 9-0", "XGROUP CREATE x g 2-0",
                        "xclaim x g c 0 1-1 TIME 1700000000000 RETRYCOUNT 3 JUSTID FORCE",
                        "xadd unused MAXLEN 0 0-1 x y", "xsetid unused 0-0"});
  rebuild.push_back({"script", "load", "return 1"});
  send(*source, rebuild);
  send(target, rebuild);
  expect_the_same_keys(8);

  // Its scan reader tells a key that is taken by this very text.
  const std::string payload = source->call_parsed({"dump", "x"}).text;
  EXPECT_EQ(target.call({"RESTORE", "s", "0", payload}),
            "-BUSYKEY Target key name already exists.\r\n");
  send(target, {{"RESTORE", "s", "90000000", payload, "replace"}, {"PEXPIRE", "l", "90000000"}});
  EXPECT_EQ(value_in(target, "s"), value_in(*source, "x"));
  EXPECT_GT(target.call_parsed({"pttl", "s"}).integer, 80'000'000);
}

TEST_P(redis_shake, passes_on_the_writes_as_the_source_rewrote_them) {
  auto writes = lines({"setex {a}s 90000 1",
                       "incrbyfloat {a}s 0.1",
                       "getex {a}s ex 80000",
                       "set {a}t v get",
                       "getset {a}t w",
                       "set gone v",
                       "getdel gone",
                       "setbit {a}b 200000 1",
                       "bitop not {a}n {a}b",
                       "bitfield {a}b incrby u8 0 7",
                       "pfadd p a b c",
                       "hincrbyfloat h f 1.5",
                       "expire h 90000",
                       "rpush {a}l a b c d e",
                       "blpop {a}l 0",
                       "blmove {a}l {a}m left right 0",
                       "lmpop 1 {a}l right count 2",
                       "sadd e a b c d e f",
                       "spop e",
                       "spop e 2",
                       "zadd z 1 a 2 b 3 c 4 d",
                       "bzpopmin z 0",
                       "zmpop 1 z max",
                       "zincrby z 0.1 b",
                       "geoadd g 13.36 38.11 a",
                       "xadd x * a 1",
                       "xadd x * a 2",
                       "xadd x maxlen ~ 100 * a 3",
                       "xgroup create x g 0",
                       "xreadgroup group g one count 2 streams x >",
                       "xreadgroup group g two noack streams x >",
                       "xautoclaim x g two 0 0 count 1",
                       "multi",
                       "incr c",
                       "incr c",
                       "exec"});
  writes.push_back({"eval", "redis.call('set', KEYS[1], redis.call('time')[2])", "1", "scripted"});
  writes.push_back({"restore", "restored", "90000000", ""});
  source->call({"set", "restored", "v"});
  writes.back().back() = source->call_parsed({"dump", "restored"}).text;
  writes.back().emplace_back("replace");
  send(*source, writes);
  send(target, replicated());
  expect_the_same_keys(15);
}

INSTANTIATE_TEST_SUITE_P(from, redis_shake, ::testing::Values("redis7", "valkey"),
                         [](const auto& each) { return std::string(each.param); });

}  // namespace
}  // namespace slotwise::test
