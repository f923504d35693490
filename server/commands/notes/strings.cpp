// The notes on string commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> string_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"append", string | fast | grows, "Adds bytes to the end of a string.", "RW insert",
       "<key> <value>"},
      {"decr", string | fast | grows, "Subtracts one from a number.", "RW access update", "<key>"},
      {"decrby", string | fast | grows, "Subtracts from a number.", "RW access update",
       "<key> <decrement>"},
      {"delifeq", string | fast, "Deletes a key if it has this value.", "RM delete",
       "<key> <value>"},
      {"get", string | fast, "Reads a string.", "RO access", "<key>"},
      {"getdel", string | fast, "Reads a string and deletes it.", "RW access delete", "<key>"},
      {"getex", string | fast, "Reads a string and changes its expiry.", "RW access update",
       "<key> [EX <seconds> | PX <milliseconds> | EXAT <unix-seconds> | PXAT <unix-milliseconds> | "
       "PERSIST]"},
      {"getrange", string, "Reads part of a string.", "RO access", "<key> <start> <end>"},
      {"getset", string | fast | grows, "Replaces a string and gives the old one.",
       "RW access update", "<key> <value>"},
      {"incr", string | fast | grows, "Adds one to a number.", "RW access update", "<key>"},
      {"incrby", string | fast | grows, "Adds to a number.", "RW access update",
       "<key> <increment>"},
      {"incrbyfloat", string | fast | grows, "Adds to a real number.", "RW access update",
       "<key> <increment>"},
      {"lcs", string, "Finds what two strings have in common.", "RO access",
       "<key1> <key2> [LEN] [IDX] [MINMATCHLEN <min-match-len>] [WITHMATCHLEN]"},
      {"mget", string | fast | to_key_shards, "Reads several strings.", "RO access", "<key>..."},
      {"mset", string | grows | to_key_shards | all_ok, "Writes several strings.", "OW update",
       "(<key> <value>)..."},
      {"msetex", string | grows | to_key_shards | all_ok, "Writes several strings with one expiry.",
       "OW update",
       "<numkeys> (<key> <value>)... [NX | XX] [EX <seconds> | PX <milliseconds> | EXAT "
       "<unix-seconds> | PXAT <unix-milliseconds> | KEEPTTL]"},
      {"msetnx", string | grows, "Writes several strings if none exists.", "OW insert",
       "(<key> <value>)..."},
      {"psetex", string | grows, "Writes a string that lasts some milliseconds.", "OW update",
       "<key> <milliseconds> <value>"},
      {"set", string | grows, "Writes a string.", "RW access update variable_flags",
       "<key> <value> [NX | XX | IFEQ <comparison-value>] [GET] [EX <seconds> | PX <milliseconds> "
       "| EXAT <unix-seconds> | PXAT <unix-milliseconds> | KEEPTTL]"},
      {"setex", string | grows, "Writes a string that lasts some seconds.", "OW update",
       "<key> <seconds> <value>"},
      {"setnx", string | fast | grows, "Writes a string if the key is free.", "OW insert",
       "<key> <value>"},
      {"setrange", string | grows, "Overwrites part of a string.", "RW update",
       "<key> <offset> <value>"},
      {"strlen", string | fast, "Measures a string.", "RO", "<key>"},
      {"substr", string, "The same as GETRANGE.", "RO access", "<key> <start> <end>"},
  });
  return table;
}

}  // namespace slotwise::commands
