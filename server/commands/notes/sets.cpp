// The notes on set commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> set_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"sadd", set | fast | grows, "Adds members.", "RW insert", "<key> <member>..."},
      {"scard", set | fast, "Counts a set's members.", "RO", "<key>"},
      {"sdiff", set | unordered, "Lists the members that only the first set has.", "RO access",
       "<key>..."},
      {"sdiffstore", set | grows, "Stores what SDIFF would list.", "OW update;RO access",
       "<destination> <key>..."},
      {"sinter", set | unordered, "Lists the members that all the sets have.", "RO access",
       "<key>..."},
      {"sintercard", set, "Counts what SINTER would list.", "RO access",
       "<numkeys> <key>... [LIMIT <limit>]"},
      {"sinterstore", set | grows, "Stores what SINTER would list.", "OW update;RO access",
       "<destination> <key>..."},
      {"sismember", set | fast, "Says whether a set has a member.", "RO", "<key> <member>"},
      {"smembers", set | unordered, "Reads a whole set.", "RO access", "<key>"},
      {"smismember", set | fast, "Says which of these members a set has.", "RO access",
       "<key> <member>..."},
      {"smove", set | fast, "Moves a member to another set.", "RW access delete;RW insert",
       "<source> <destination> <member>"},
      {"spop", set | fast | varies, "Picks members and deletes them.", "RW access delete",
       "<key> [<count>]"},
      {"srandmember", set | varies, "Picks members.", "RO access", "<key> [<count>]"},
      {"srem", set | fast, "Deletes members.", "RW delete", "<key> <member>..."},
      {"sscan", set | varies, "Walks over a set.", "RO access",
       "<key> <cursor> [MATCH <pattern>] [COUNT <count>]"},
      {"sunion", set | unordered, "Lists the members that any of the sets has.", "RO access",
       "<key>..."},
      {"sunionstore", set | grows, "Stores what SUNION would list.", "OW update;RO access",
       "<destination> <key>..."},
  });
  return table;
}

}  // namespace slotwise::commands
