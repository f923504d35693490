// The notes on commands about keys of any type.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> key_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"copy", generic | grows, "Copies a key.", "RO access;OW update",
       "<source> <destination> [DB 0] [REPLACE]"},
      {"dbsize", generic | fast | to_all_shards | summed, "Counts this node's keys."},
      {"del", generic | to_key_shards | summed, "Deletes keys.", "RM delete", "<key>..."},
      {"dump", generic | varies, "Gives a value as a payload for RESTORE.", "RO access", "<key>"},
      {"exists", generic | fast | to_key_shards | summed, "Counts the keys that exist.", "RO",
       "<key>..."},
      {"expire", generic | fast, "Makes a key last some seconds.", "RW update",
       "<key> <seconds> [NX | XX | GT | LT]"},
      {"expireat", generic | fast, "Makes a key last until a Unix time.", "RW update",
       "<key> <unix-seconds> [NX | XX | GT | LT]"},
      {"expiretime", generic | fast, "Gives the Unix time of a key's expiry.", "RO access",
       "<key>"},
      {"flushall", generic | dangerous | to_all_shards | all_ok, "Deletes all of this node's keys.",
       "", "[ASYNC | SYNC]"},
      {"flushdb", generic | dangerous | to_all_shards | all_ok, "The same as FLUSHALL.", "",
       "[ASYNC | SYNC]"},
      {"keys", generic | dangerous | to_all_shards | unordered,
       "Lists the keys that match a pattern.", "", "<pattern>"},
      {"memory", 0, "Sizes."},
      {"memory|help", 0, "Lists the subcommands."},
      {"memory|usage", 0, "Gives the bytes that a key takes on the devices.", "RO",
       "<key> [SAMPLES <count>]"},
      {"persist", generic | fast, "Makes a key last for ever.", "RW update", "<key>"},
      {"pexpire", generic | fast, "As EXPIRE, in milliseconds.", "RW update",
       "<key> <milliseconds> [NX | XX | GT | LT]"},
      {"pexpireat", generic | fast, "As EXPIREAT, in milliseconds.", "RW update",
       "<key> <unix-milliseconds> [NX | XX | GT | LT]"},
      {"pexpiretime", generic | fast, "As EXPIRETIME, in milliseconds.", "RO access", "<key>"},
      {"pttl", generic | fast | varies, "As TTL, in milliseconds.", "RO access", "<key>"},
      {"randomkey", generic | to_all_shards | joined_specially | varies, "Picks a key."},
      {"rename", generic, "Renames a key.", "RW access delete;OW update", "<key> <newkey>"},
      {"renamenx", generic | fast, "Renames a key if the name is free.",
       "RW access delete;OW insert", "<key> <newkey>"},
      {"restore", generic | grows | dangerous, "Makes a key of a payload from DUMP.", "OW update",
       "<key> <ttl> <payload> [REPLACE] [ABSTTL] [IDLETIME <seconds> | FREQ <frequency>]"},
      {"scan", generic | to_special | joined_specially | varies, "Walks over the keys.", "",
       "<cursor> [MATCH <pattern>] [COUNT <count>] [TYPE <type>]"},
      {"touch", generic | fast | to_key_shards | summed, "The same as EXISTS.", "RO", "<key>..."},
      {"ttl", generic | fast | varies, "Gives the seconds that a key has left.", "RO access",
       "<key>"},
      {"type", generic | fast, "Gives a key's type.", "RO", "<key>"},
      {"unlink", generic | fast | to_key_shards | summed, "The same as DEL.", "RM delete",
       "<key>..."},
  });
  return table;
}

}  // namespace slotwise::commands
