// The set commands.
#include <gtest/gtest.h>

#include <set>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {

bool same_of_sets(const std::string& name, const command_words& /*command*/,
                  const std::string& expected, const std::string& got) {
  return (name == "smembers" || name == "sunion" || name == "sinter" || name == "sdiff") &&
         same_in_any_order(expected, got, 1);
}

// `name key`, and then the strings of a reply.
command_words on_members_of(const raw_reply& reply, std::string name, std::string key) {
  command_words command{std::move(name), std::move(key)};
  flatten(reply, command);
  return command;
}

void check_random_members(const std::string& name, const command_words& command, raw_client& valkey,
                          raw_client& ours) {
  const raw_reply expected = valkey.call_parsed(command);
  const raw_reply got = ours.call_parsed(command);
  ASSERT_EQ(shape_of(got), shape_of(expected)) << got.text;
  if (expected.is_error()) {
    EXPECT_EQ(got.text, expected.text);
    return;
  }
  const command_words lookup = on_members_of(got, "smismember", command[1]);
  if (lookup.size() == 2) return;
  if (command.size() == 2 || !command[2].starts_with('-')) {
    EXPECT_EQ(std::set(lookup.begin() + 2, lookup.end()).size(), lookup.size() - 2) << "a repeat";
  }
  // Valkey takes back what it popped, and gives up what we did.
  if (name == "spop") valkey.call(on_members_of(expected, "sadd", command[1]));
  for (const raw_reply& found : valkey.call_parsed(lookup).elements) EXPECT_EQ(found.integer, 1);
  if (name == "spop") valkey.call(on_members_of(got, "srem", command[1]));
}

void check_set(const std::string& name, const command_words& command, raw_client& valkey,
               raw_client& ours) {
  if (name != "sscan") return check_random_members(name, command, valkey, ours);
  if (!both_refuse(command, valkey, ours)) compare_scans(command, 2, 1, valkey, ours);
}

}  // namespace

const family& set_family() {
  static const family it{
      .name = "sets",
      .forms =
          {
              {60, "sadd $set $field,$field,$value", "$field|1,2,-7"},
              {12, "sadd $set $many_fields"},
              {6, "srem,smismember $set $many_fields"},
              {25, "srem,smismember $set $field,$field,$value", "$field"},
              {20, "sismember $set $field,$field,$value"},
              {15, "scard,scard,smembers $set"},
              {15, "smove $set $set $field"},
              {10, "spop,srandmember $set"},
              {8, "spop $set 0,1,2,3,40,300,-1"},
              {8, "srandmember $set 0,1,-1,3,-3,40,-40,4611686018427387904"},
              {8, "sscan $set 0", scan_options, 2},
              {15, "sunion,sinter,sdiff $set", "$set", 2},
              {15, "sunionstore,sinterstore,sdiffstore $set $set", "$set", 2},
              {10, "sintercard 2,2,2,2,1,0,3 $set $set", "limit 0,1,5,200,-1", 2},
          },
      .keys = {{"$set", "set1,set2,set3"}},
      .equivalent = same_of_sets,
      .checked_alone = {"spop", "srandmember", "sscan"},
      .check = check_set,
      .contents = {{"smembers", "$key"}},
  };
  return it;
}

}  // namespace slotwise::test
