// Scripts that call other families' commands. scripts_test.cpp compares the language itself.
#include <gtest/gtest.h>

#include <array>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"

namespace slotwise::test {
namespace {

// Each takes two keys, a field and a value.
constexpr std::array<std::string_view, 8> drawn_scripts = {
    "return redis.call('hset', KEYS[1], ARGV[1], ARGV[2])",
    "return {redis.pcall('hget', KEYS[1], ARGV[1]), redis.pcall('get', KEYS[2])}",
    "redis.call('set', KEYS[2], ARGV[2]) return redis.call('hstrlen', KEYS[1], ARGV[1])",
    "redis.call('append', KEYS[2], ARGV[2]) error('after a write')",
    "redis.setresp(3) return redis.call('hmget', KEYS[1], ARGV[1], 'none')",
    "local ok, old = pcall(redis.call, 'hget', KEYS[1], ARGV[1]) "
    "if ok and old then return redis.call('set', KEYS[2], old) end return old",
    "local sum = 0 for i = 1, 200 do sum = sum + redis.call('hstrlen', KEYS[1], 'f' .. i) end "
    "return sum",
    "for i = 1, 40 do redis.call('hset', KEYS[1], 'f' .. i * 13, ARGV[1]) "
    "redis.call('hdel', KEYS[1], 'f' .. i * 7) end return redis.call('hlen', KEYS[1])",
};

bool expand_script(std::string_view word, random_commands& source, command_words& command) {
  if (word != "$script") return false;
  command.emplace_back(drawn_scripts.at(source.chance().below(drawn_scripts.size())));
  return true;
}

// A restart empties our cache, so the script is loaded first.
void check_by_digest(const std::string& /*name*/, const command_words& command, raw_client& valkey,
                     raw_client& ours) {
  command_words by_digest = command;
  const std::string loaded = valkey.call({"script", "load", command.at(1)});
  ASSERT_EQ(ours.call({"script", "load", command[1]}), loaded);
  by_digest[1] = parse_reply(loaded).text;
  EXPECT_EQ(ours.call(by_digest), valkey.call(by_digest));
}

}  // namespace

const family& script_family() {
  static const family it{
      .name = "scripts",
      .forms = {{10, "eval,eval,eval_ro,evalsha,evalsha_ro $script 2 $hash $key $field $value"},
                {1, "hset $hash $many_pairs"},
                {1, "del $hash $key"}},
      .expand = expand_script,
      .checked_alone = {"evalsha", "evalsha_ro"},
      .check = check_by_digest,
  };
  return it;
}

}  // namespace slotwise::test
