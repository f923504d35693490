// Values move by DUMP and RESTORE between slotwise-server and real servers, and bad payloads do no
// harm. SLOTWISE_DUMP_ELEMENTS sets the size of the large collections.
#include <slotwise/local/files.hpp>
#include <slotwise/local/server.hpp>
#include <slotwise/proto/text.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/invariants.hpp"
#include "server/commands/whole_value.hpp"
#include "server/dump/payload.hpp"
#include "server/storage/simulated_disk.hpp"
#include "support/raw_client.hpp"
#include "support/test_engine.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {
namespace dumps {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using namespace std::string_literals;

// Values without their footers, by name. Those in old encodings are from Redis 6.2.
std::map<std::string, std::string> corpus() {
  std::map<std::string, std::string> values;
  for (const auto& file : std::filesystem::directory_iterator(SLOTWISE_PAYLOADS)) {
    values[file.path().filename()] = local::read_file(file.path());
  }
  return values;
}

using recipe = std::vector<command_words>;

// `start`, and then `count` times what `element(words, index)` appends.
recipe filled(const std::string& start, std::size_t count, auto element) {
  recipe commands;
  for (std::size_t index = 0; index < count; ++index) {
    if (index % 500 == 0 || start.starts_with('x')) commands.push_back(words_in(start));
    element(commands.back(), std::to_string(index));
  }
  return commands;
}

// Each makes the key `k`.
std::vector<recipe> recipes(std::size_t many) {
  const std::string numbers =
      " 0 127 128 -1 4095 -4096 4096 32767 -32769 8388607 -8388609 2147483647 -2147483649 "
      "9223372036854775807 -9223372036854775808 13";
  const std::string noise = dice(1).bytes(40'000);
  const std::string same(70'000, 's');
  const auto one = [](command_words& words, const std::string& n) { words.push_back("m" + n); };
  const auto two = [](command_words& words, const std::string& n) {
    words.insert(words.end(), {n + ".25", n + std::string(90, 'v')});
  };
  const auto entry = [](command_words& words, const std::string& n) {
    words.insert(words.end(), {n + "000-" + (n.back() == '0' ? "9" : "1"), n.substr(0, 1), n});
  };
  const recipe groups =
      lines({"xgroup create k g 0", "xgroup create k idle $", "xgroup createconsumer k g new",
             "xreadgroup group g one count 150 streams k >", "xreadgroup group g two streams k >",
             "xclaim k g two 0 1000-1 retrycount 7", "xdel k 2000-1", "xtrim k minid 1"});
  recipe stream = filled("xadd k", many, entry);
  stream.push_back({"xadd", "k", "18446744073709551615-0", noise, same, "", "-7"});
  stream.insert(stream.end(), groups.begin(), groups.end());
  return {
      {{"set", "k", ""}},
      lines({"set k -7"}),
      lines({"set k 30000"}),
      lines({"set k -2147483648"}),
      {{"set", "k", noise}},
      {{"set", "k", same}},
      lines({"pfadd k" + numbers}),
      lines({"rpush k a 007" + numbers}),
      {{"rpush", "k", "", noise, same, noise.substr(0, 16'378), noise.substr(0, 200)}},
      filled("rpush k", many, one),
      lines({"sadd k 1 -32768"}),
      lines({"sadd k 1 70000"}),
      lines({"sadd k" + numbers}),
      lines({"sadd k a" + numbers}),
      {{"sadd", "k", "", noise, same}},
      filled("sadd k", many, one),
      lines({"hset k a b" + numbers}),
      {{"hset", "k", "", "", noise, same}},
      filled("hset k", many, two),
      {{"hset", "k", noise, same},
       filled("hset k", 500, two)[0],
       {"hset", "k", "a", "b"},
       words_in("hset k" + numbers + " 1 1 2 2 3 3 4 4 5 5")},
      lines({"zadd k 1 a 0.1 b -inf c inf d 1e300 e 5e-324 f 1 7"}),
      {{"zadd", "k", "1", noise + "b", "1", noise + "a", "-inf", "", "0.1", same}},
      filled("zadd k", many, two),
      filled("zadd k", many,
             [](command_words& words, const std::string& n) {
               words.insert(words.end(), {n.substr(0, 1), std::string(244, 'm') + n + n});
             }),
      lines({"xgroup create k g 5-5 mkstream"}),
      lines({"xadd k maxlen 0 7-7 a b"}),
      stream,
  };
}

class with_our_server : public ::testing::Test {
protected:
  static std::string restore(raw_client& server, const std::string& key,
                             const std::string& payload) {
    return server.call({"restore", key, "0", payload, "replace"});
  }

  local::server node{{.engine = our_engine(), .flags = {"--workers", "1", "--cache", "64KiB"}}};
  raw_client ours{node.address()};
};

class moving_values : public with_our_server, public ::testing::WithParamInterface<const char*> {
protected:
  void SetUp() override {
    const auto engine = local::find_engine(GetParam());
    if (!engine && GetParam() == "redis8"s) GTEST_SKIP() << "needs Redis 8";
    if (!engine) return go_without("needs "s + GetParam());
    other.emplace(
        local::server_options{.engine = *engine, .config = {"sanitize-dump-payload yes"}});
    theirs.emplace(other->address());
  }

  void move_both_ways(const std::string& payload) {
    const std::vector<std::string> original = value_in(*theirs, "k");
    ASSERT_FALSE(original.empty());
    ASSERT_EQ(restore(ours, "k", payload), "+OK\r\n");
    EXPECT_TRUE(value_in(ours, "k") == original);
    ASSERT_EQ(restore(*theirs, "back", ours.call_parsed({"dump", "k"}).text), "+OK\r\n");
    EXPECT_TRUE(value_in(*theirs, "back") == original);
  }

  std::string payload_of(const recipe& commands) {
    theirs->call({"del", "k"});
    for (const std::string& reply : theirs->pipeline(commands)) EXPECT_NE(reply[0], '-') << reply;
    return theirs->call_parsed({"dump", "k"}).text;
  }

  std::optional<local::server> other;
  std::optional<raw_client> theirs;
};

TEST_P(moving_values, of_every_type_and_encoding_arrive_whole_in_both_directions) {
  std::set<int> encodings;
  for (const recipe& commands : recipes(test_setting("SLOTWISE_DUMP_ELEMENTS", 700))) {
    SCOPED_TRACE(proto::printable(encode_command(commands[0]), 100));
    const std::string payload = payload_of(commands);
    encodings.insert(payload.at(0));
    move_both_ways(payload);
  }
  EXPECT_GE(encodings.size(), 9);
}

TEST_P(moving_values, in_old_encodings_mean_what_they_mean_to_the_other_server) {
  int taken = 0;
  for (const auto& [name, value] : corpus()) {
    SCOPED_TRACE(name);
    if (static_cast<unsigned char>(value.at(0)) > 19) continue;  // Redis 7.0 has no such type.
    const std::string payload = dump::seal(value);
    if (restore(*theirs, "k", payload)[0] == '-') continue;
    move_both_ways(payload);
    ++taken;
  }
  EXPECT_GE(taken, 17);
}

TEST_P(moving_values, with_what_we_lack_are_refused_by_name) {
  if (GetParam() == "redis7"s) return;
  const auto refusal = [&](const recipe& commands) {
    return restore(ours, "k", payload_of(commands));
  };
  const command_words expire = words_in("hexpire k 100000 fields 1 a");
  EXPECT_THAT(refusal({{"hset", "k", "a", "b"}, expire}), HasSubstr("field expiry"));
  EXPECT_THAT(refusal({{"hset", "k", "a", std::string(99, 'b')}, expire}),
              HasSubstr("field expiry"));
  if (GetParam() == "redis8"s && local::find_engine("redis8")->at_least(8, 8)) {
    EXPECT_THAT(refusal(lines({"arset k 0 a"})), HasSubstr("an array"));
    EXPECT_THAT(refusal(lines({"xadd k idmp p 1 * a b"})), HasSubstr("idempotent producers"));
    EXPECT_THAT(refusal(lines({"xadd k 1-1 a b", "xgroup create k g 0",
                               "xreadgroup group g c streams k >", "xnack k g fail ids 1 1-1"})),
                HasSubstr("XNACK"));
  }
  EXPECT_EQ(ours.call({"exists", "k"}), ":0\r\n");
}

INSTANTIATE_TEST_SUITE_P(dumps, moving_values, ::testing::Values("redis7", "redis8", "valkey"),
                         [](const auto& each) { return std::string(each.param); });

using payloads = with_our_server;

TEST_F(payloads, that_are_bad_say_why_and_change_nothing) {
  const std::string huge = "\x81\x7f\xff\xff\xff\xff\xff\xff\xff";
  const std::vector<std::pair<std::string, std::string>> values = {
      {"\x00"s + huge, "cut short"},
      {"\x04"s + huge + "\x01k\x01v", "cut short"},
      {"\x15"s + huge, "cut short"},
      {"\x00\xc3\x02\x80\x1f\xff\xff\xff\x00k"s, "wrong length"},
      {"\x00\xc3\x02\x05\x20\x07"s, "compressed text is corrupt"},
      {"\x00\x01kk"s, "more bytes"},
      {"\x01\x00"s, "empty"},
      {"\x02\x02\x01\x37\xc0\x07"s, "member comes twice"},
      {"\x04\x02\x01k\x01v\x01k\x01w"s, "field comes twice"},
      {"\x03\x01\x01k\xfd"s, "not a number"},
      {"\x10\x09\x09\x00\x00\x00\x01\x00\x01\x01\xff"s, "other half"},
      {"\x14\x09\x09\x00\x00\x00\x01\x00\x01\x02\xff"s, "listpack is corrupt"},
      {"\x07"s, "a module's value"},
      {"\x09"s, "zipmap"},
      {"\xf3"s, "type 243"},
  };
  ours.call({"set", "k", "old"});
  for (const auto& [value, reason] : values) {
    EXPECT_THAT(restore(ours, "k", dump::seal(value)), HasSubstr(reason));
  }
  EXPECT_THAT(restore(ours, "k", dump::seal("\x00\x01k"s, 81)), HasSubstr("RDB version 81"));
  EXPECT_THAT(restore(ours, "k", dump::seal("\x00\x01k"s).replace(2, 1, "j")),
              HasSubstr("checksum"));
  EXPECT_EQ(ours.call_parsed({"get", "k"}).text, "old");
}

TEST_F(payloads, of_the_fuzzers_corpus_are_taken_and_when_damaged_taken_or_refused_whole) {
  dice chance(3);
  for (const auto& [name, value] : corpus()) {
    SCOPED_TRACE(name);
    EXPECT_NO_THROW(check_payload(value));
    ASSERT_EQ(restore(ours, "k", dump::seal(value, 14)), "+OK\r\n");
    for (int round = 0; round < 30; ++round) {
      std::string damaged = value;
      damaged[chance.below(value.size())] = static_cast<char>(chance.any() >> chance.below(64));
      EXPECT_NO_THROW(check_payload(damaged));
      const std::vector<std::string> before = value_in(ours, "k");
      const std::string reply = restore(ours, "k", dump::seal(damaged, 14));
      if (reply == "+OK\r\n") continue;
      EXPECT_THAT(reply, StartsWith("-ERR "));
      EXPECT_TRUE(value_in(ours, "k") == before);
    }
  }
}

TEST(payload_decoder, stops_at_its_limit_on_memory) {
  const std::string long_text(100'000, 'x');
  for (const dump::content& value : {dump::content(dump::string_content{long_text}),
                                     dump::content(dump::list_content{dump::texts(10'000)})}) {
    const std::string payload = dump::encode(value);
    dump::text_store store;
    EXPECT_TRUE(std::get<dump::content>(dump::decode(payload, store, 200'000)) == value);
    EXPECT_EQ(std::get<dump::refusal>(dump::decode(payload, store, 90'000)).kind,
              dump::flaw::too_large);
  }
}

TEST_F(payloads, of_a_large_hash_leave_a_tree_that_takes_any_change) {
  std::vector<std::string> texts;
  for (int index = 0; index < 2000; ++index) {
    texts.insert(texts.end(), {std::to_string(index), std::string(index % 7 * 300, 'v')});
  }
  const dump::hash_content hash{{texts.begin(), texts.end()}};
  ASSERT_EQ(restore(ours, "k", dump::encode(hash)), "+OK\r\n");
  std::vector<command_words> changes;
  for (std::size_t at = 0; at < texts.size(); at += 2) {
    if (at % 400 == 0) changes.push_back({"hdel", "k"});
    changes.back().push_back(texts[at]);
  }
  EXPECT_EQ(ours.call({"hset", "k", "new", "1", "7", "2"}), ":1\r\n");
  EXPECT_THAT(ours.pipeline(changes), ::testing::Each(":200\r\n"));
  EXPECT_EQ(ours.call({"hgetall", "k"}), encode_command({"new", "1"}));
}

}  // namespace dumps
}  // namespace
}  // namespace slotwise::test
