// The notes on hash commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> hash_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"hdel", hash | fast, "Deletes fields.", "RW delete", "<key> <field>..."},
      {"hexists", hash | fast, "Says whether a field exists.", "RO", "<key> <field>"},
      {"hget", hash | fast, "Reads a field.", "RO access", "<key> <field>"},
      {"hgetall", hash | unordered, "Reads a whole hash.", "RO access", "<key>"},
      {"hgetdel", hash | fast, "Reads fields and deletes them.", "RW access delete",
       "<key> FIELDS <numfields> <field>..."},
      {"hincrby", hash | fast | grows, "Adds to a field's number.", "RW access update",
       "<key> <field> <increment>"},
      {"hincrbyfloat", hash | fast | grows, "Adds to a field's real number.", "RW access update",
       "<key> <field> <increment>"},
      {"hkeys", hash | unordered, "Lists a hash's fields.", "RO access", "<key>"},
      {"hlen", hash | fast, "Counts a hash's fields.", "RO", "<key>"},
      {"hmget", hash | fast, "Reads several fields.", "RO access", "<key> <field>..."},
      {"hmset", hash | fast | grows, "As HSET, but answers OK.", "RW update",
       "<key> (<field> <value>)..."},
      {"hrandfield", hash | varies, "Picks fields.", "RO access", "<key> [<count> [WITHVALUES]]"},
      {"hscan", hash | varies, "Walks over a hash.", "RO access",
       "<key> <cursor> [MATCH <pattern>] [COUNT <count>] [NOVALUES]"},
      {"hset", hash | fast | grows, "Writes fields.", "RW update", "<key> (<field> <value>)..."},
      {"hsetnx", hash | fast | grows, "Writes a field if it is free.", "RW insert",
       "<key> <field> <value>"},
      {"hstrlen", hash | fast, "Measures a field's value.", "RO", "<key> <field>"},
      {"hvals", hash | unordered, "Lists a hash's values.", "RO access", "<key>"},
  });
  return table;
}

}  // namespace slotwise::commands
