// The notes on bitmap and HyperLogLog commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> bitmap_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"bitcount", bitmap, "Counts the bits that are set.", "RO access",
       "<key> [<start> [<end> [BYTE | BIT]]]"},
      {"bitfield", bitmap | grows, "Reads and changes numbers of any width in a string.",
       "RW access update variable_flags",
       "<key> [GET <type> <offset> | SET <type> <offset> <value> | "
       "INCRBY <type> <offset> <increment> | OVERFLOW (WRAP | SAT | FAIL)]..."},
      {"bitfield_ro", bitmap | fast, "Reads numbers of any width in a string.", "RO access",
       "<key> [GET <type> <offset>]..."},
      {"bitop", bitmap | grows, "Combines strings bit by bit.", "OW update;RO access",
       "(AND | OR | XOR | NOT) <destination> <key>..."},
      {"bitpos", bitmap, "Finds the first bit that is 0, or 1.", "RO access",
       "<key> <bit> [<start> [<end> [BYTE | BIT]]]"},
      {"getbit", bitmap | fast, "Reads a bit.", "RO access", "<key> <offset>"},
      {"setbit", bitmap | grows, "Writes a bit.", "RW access update", "<key> <offset> <value>"},

      {"pfadd", hyperloglog | fast | grows, "Adds elements to a HyperLogLog.", "RW insert",
       "<key> [<element>...]"},
      {"pfcount", hyperloglog, "Estimates how many different elements were added.", "RW access",
       "<key>..."},
      {"pfmerge", hyperloglog | grows, "Adds HyperLogLogs to another.",
       "RW access insert;RO access", "<destination> [<source>...]"},
  });
  return table;
}

}  // namespace slotwise::commands
