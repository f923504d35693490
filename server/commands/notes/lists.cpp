// The notes on list commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> list_notes() noexcept {
  using namespace trait;
  constexpr std::string_view pops = "RW access delete";
  constexpr std::string_view moves = "RW access delete;RW insert";
  static constexpr auto table = std::to_array<command_note>({
      {"blmove", list | grows, "As LMOVE, but waits for an element.", moves,
       "<source> <destination> (LEFT | RIGHT) (LEFT | RIGHT) <timeout>"},
      {"blmpop", list, "As LMPOP, but waits for an element.", pops,
       "<timeout> <numkeys> <key>... (LEFT | RIGHT) [COUNT <count>]"},
      {"blpop", list, "Takes the head of the first list that has one, or waits.", pops,
       "<key>... <timeout>"},
      {"brpop", list, "Takes the tail of the first list that has one, or waits.", pops,
       "<key>... <timeout>"},
      {"brpoplpush", list | grows, "As RPOPLPUSH, but waits for an element.", moves,
       "<source> <destination> <timeout>"},
      {"lindex", list, "Reads the element at an index.", "RO access", "<key> <index>"},
      {"linsert", list | grows, "Adds an element next to another.", "RW insert",
       "<key> (BEFORE | AFTER) <pivot> <element>"},
      {"llen", list | fast, "Counts a list's elements.", "RO", "<key>"},
      {"lmove", list | grows, "Moves an element from an end of one list to another.", moves,
       "<source> <destination> (LEFT | RIGHT) (LEFT | RIGHT)"},
      {"lmpop", list, "Takes elements off the first list that has any.", pops,
       "<numkeys> <key>... (LEFT | RIGHT) [COUNT <count>]"},
      {"lpop", list | fast, "Takes elements off the head.", pops, "<key> [<count>]"},
      {"lpos", list, "Finds the indexes of an element.", "RO access",
       "<key> <element> [RANK <rank>] [COUNT <num-matches>] [MAXLEN <len>]"},
      {"lpush", list | fast | grows, "Adds elements at the head.", "RW insert",
       "<key> <element>..."},
      {"lpushx", list | fast | grows, "As LPUSH, if the list exists.", "RW insert",
       "<key> <element>..."},
      {"lrange", list, "Reads a range of elements.", "RO access", "<key> <start> <stop>"},
      {"lrem", list, "Deletes the elements that equal one.", "RW delete",
       "<key> <count> <element>"},
      {"lset", list | grows, "Replaces the element at an index.", "RW update",
       "<key> <index> <element>"},
      {"ltrim", list, "Deletes all but a range of elements.", "RW delete", "<key> <start> <stop>"},
      {"rpop", list | fast, "Takes elements off the tail.", pops, "<key> [<count>]"},
      {"rpoplpush", list | grows, "Moves one list's tail to another's head.", moves,
       "<source> <destination>"},
      {"rpush", list | fast | grows, "Adds elements at the tail.", "RW insert",
       "<key> <element>..."},
      {"rpushx", list | fast | grows, "As RPUSH, if the list exists.", "RW insert",
       "<key> <element>..."},
  });
  return table;
}

}  // namespace slotwise::commands
