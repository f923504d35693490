// The commands about keys of any type, and their expiry.
#include <gtest/gtest.h>

#include <cstdlib>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {

// The servers run a command at different moments.
bool same_time(const std::string& expected, const std::string& got, std::int64_t per_second,
               std::int64_t exact_below) {
  const std::int64_t left = parse_reply(expected).integer;
  const std::int64_t right = parse_reply(got).integer;
  return left / per_second >= exact_below && right > 0 && std::abs(left - right) < 120 * per_second;
}

bool same_of_keys(const std::string& name, const command_words& /*command*/,
                  const std::string& expected, const std::string& got) {
  if (name == "ttl" || name == "pttl") return same_time(expected, got, name == "ttl" ? 1 : 1000, 1);
  if (name == "expiretime") return same_time(expected, got, 1, relative_expiries_from);
  if (name == "pexpiretime") return same_time(expected, got, 1000, relative_expiries_from);
  if (name == "memory") return expected[0] == ':' && parse_reply(got).integer > 0;
  return name == "keys" && same_in_any_order(expected, got, 1);
}

// Valkey's own DBSIZE for a while counts the keys that MSETEX gave an expiry in the past.
void check_size(raw_client& valkey, raw_client& ours) {
  const std::size_t keys = valkey.call_parsed({"keys", "*"}).elements.size();
  EXPECT_EQ(ours.call({"dbsize"}), ":" + std::to_string(keys) + "\r\n");
}

void check_random_key(raw_client& valkey, raw_client& ours) {
  const raw_reply key = ours.call_parsed({"randomkey"});
  ASSERT_EQ(key.kind, valkey.call_parsed({"randomkey"}).kind);
  if (key.kind == resp::type::null) return;
  EXPECT_EQ(valkey.call({"exists", key.text}), ":1\r\n");
}

void check_keyspace(const std::string& name, const command_words& command, raw_client& valkey,
                    raw_client& ours) {
  if (both_refuse(command, valkey, ours)) return;
  if (name == "dbsize") return check_size(valkey, ours);
  if (name == "randomkey") return check_random_key(valkey, ours);
  compare_scans(command, 1, 1, valkey, ours);
}

}  // namespace

const family& key_family() {
  static const family it{
      .name = "keys",
      .forms =
          {
              {8, "del,unlink $key", "$key", 1},
              {10, "exists,touch $key", "$key"},
              {5, "type $key"},
              {5, "memory usage $key", "samples 0,5,-1", 2},
              {8, "rename,renamenx $key $key"},
              {8, "copy $key $key", "replace|replace|db 0,0,1,-1,4294967296"},
              {10, "expire $key $seconds", "nx|xx|gt|lt", 2},
              {10, "pexpire $key $ms", "nx|xx|gt|lt", 2},
              {10, "expireat $key $second", "nx|xx|gt|lt", 2},
              {10, "pexpireat $key $millisecond", "nx|xx|gt|lt", 2},
              {40, "ttl,pttl,expiretime,pexpiretime,persist $key"},

              {10, "set $text,$text,{a}a,{a}ab,{b}a 1"},
              {20, "keys $pattern"},
              {10, "scan 0", scan_options},
              {2, "scan,hscan -1,x,,1x,18446744073709551616 0"},
              {6, "dbsize,randomkey"},
              {1, "flushall,flushdb", "sync|async|now", 2},
          },
      .listed_words =
          {
              {"$second",
               "4102444800,4102444800,4102444801,5000000000,9223372036854775,9223372036854776,1"},
              {"$millisecond", "4102444800000,4102444800499,4102444800500,9223372036854775807,1"},
          },
      .equivalent = same_of_keys,
      .checked_alone = {"dbsize", "randomkey", "scan"},
      .check = check_keyspace,
      .contents = {{"pexpiretime", "$key"}},
  };
  return it;
}

}  // namespace slotwise::test
