// The hash commands.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {

// It stays so small that both servers keep the order of its fields.
constexpr std::string_view ordered_hash = "{a}ordered";

bool same_of_hashes(const std::string& name, const command_words& command,
                    const std::string& expected, const std::string& got) {
  if (command.size() < 2 || command[1] == ordered_hash) return false;
  if (name == "hkeys" || name == "hvals") return same_in_any_order(expected, got, 1);
  return name == "hgetall" && same_in_any_order(expected, got, 2);
}

void check_random_fields(const command_words& command, raw_client& valkey, raw_client& ours) {
  const raw_reply got = ours.call_parsed(command);
  ASSERT_EQ(shape_of(got), shape_of(valkey.call_parsed(command))) << got.text;

  std::vector<std::string> texts;
  flatten(got, texts);
  const bool with_values = command.size() == 4;
  command_words lookup{"hmget", command[1]};
  for (std::size_t at = 0; at < texts.size(); at += with_values ? 2 : 1) {
    lookup.push_back(texts[at]);
  }
  const raw_reply values = valkey.call_parsed(lookup);
  for (std::size_t at = 0; at < values.elements.size(); ++at) {
    EXPECT_EQ(values[at].kind, resp::type::string);
    EXPECT_TRUE(!with_values || values[at].text == texts[2 * at + 1]);
  }
  if (command.size() > 2 && command[2].starts_with('-')) return;
  EXPECT_EQ(std::set(lookup.begin() + 2, lookup.end()).size(), lookup.size() - 2) << "a repeat";
}

void check_hash(const std::string& name, const command_words& command, raw_client& valkey,
                raw_client& ours) {
  if (both_refuse(command, valkey, ours)) return;
  if (name == "hrandfield") return check_random_fields(command, valkey, ours);
  compare_scans(command, 2, has_word(command, "novalues") ? 1 : 2, valkey, ours);
}

}  // namespace

const family& hash_family() {
  static const family it{
      .name = "hashes",
      .forms =
          {
              {60, "hset,hset,hmset $hash $field $value", "$field $value"},
              {8, "hset $hash $many_pairs"},
              {6, "hdel,hmget $hash $many_fields"},
              {10, "hsetnx $hash $field $value"},
              {40, "hget,hget,hexists,hstrlen $hash $field"},
              {30, "hmget,hdel $hash $field", "$field"},
              {10, "hgetdel $hash fields 2,2,2,2,1,0 $field $field"},
              {15, "hlen,hlen,hgetall,hkeys,hvals $hash"},
              {15, "hincrby $hash $field $integer"},
              {15, "hincrbyfloat $hash $field $float"},
              {3, "hrandfield $hash"},
              {8, "hrandfield $hash 0,1,-1,3,-3,40,-40,4611686018427387904", "withvalues", 2},
              {10, "hscan $hash 0", scan_options, 2},
              {10, "hset $ordered $text,a,b,c,d $text"},
              {4, "hdel $ordered a,b,c,d"},
              {6, "hgetall,hkeys,hvals $ordered"},
          },
      .keys = {{"$hash", "h1,h2"}},
      .listed_words = {{"$ordered", ordered_hash}},
      .equivalent = same_of_hashes,
      .checked_alone = {"hrandfield", "hscan"},
      .check = check_hash,
      .contents = {{"hgetall", "$key"}},
  };
  return it;
}

}  // namespace slotwise::test
