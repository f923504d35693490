// The notes on stream commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> stream_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"xack", stream | fast, "Acknowledges entries.", "RW update", "<key> <group> <id>..."},
      {"xadd", stream | fast | grows | varies, "Appends an entry.", "RW update",
       "<key> [NOMKSTREAM] [(MAXLEN | MINID) [= | ~] <threshold> [LIMIT <count>]] (* | <id>) "
       "(<field> <value>)..."},
      {"xautoclaim", stream | fast | varies, "Takes over entries that have long been pending.",
       "RW delete", "<key> <group> <consumer> <min-idle-time> <start> [COUNT <count>] [JUSTID]"},
      {"xclaim", stream | fast | varies, "Takes over pending entries.", "RW update",
       "<key> <group> <consumer> <min-idle-time> <id>... [IDLE <ms>] [TIME <unix-milliseconds>] "
       "[RETRYCOUNT <count>] [FORCE] [JUSTID] [LASTID <lastid>]"},
      {"xdel", stream | fast, "Deletes entries.", "RW delete", "<key> <id>..."},
      {"xgroup", 0, "Consumer groups."},
      {"xgroup|create", stream | grows, "Makes a group.", "RW insert",
       "<key> <group> (<id> | $) [MKSTREAM] [ENTRIESREAD <entries-read>]"},
      {"xgroup|createconsumer", stream | grows, "Adds a consumer to a group.", "RW insert",
       "<key> <group> <consumer>"},
      {"xgroup|delconsumer", stream, "Removes a consumer and its pending entries.", "RW delete",
       "<key> <group> <consumer>"},
      {"xgroup|destroy", stream, "Removes a group.", "RW delete", "<key> <group>"},
      {"xgroup|help", stream, "Lists the subcommands."},
      {"xgroup|setid", stream, "Moves a group to another place in its stream.", "RW update",
       "<key> <group> (<id> | $) [ENTRIESREAD <entries-read>]"},
      {"xinfo", 0, "Reports on a stream."},
      {"xinfo|consumers", stream | varies, "Describes a group's consumers.", "RO access",
       "<key> <group>"},
      {"xinfo|groups", stream, "Describes a stream's groups.", "RO access", "<key>"},
      {"xinfo|help", stream, "Lists the subcommands."},
      {"xinfo|stream", stream, "Describes a stream.", "RO access", "<key> [FULL [COUNT <count>]]"},
      {"xlen", stream | fast, "Counts a stream's entries.", "RO", "<key>"},
      {"xpending", stream | varies, "Reports on entries that await acknowledgement.", "RO access",
       "<key> <group> [[IDLE <min-idle-time>] <start> <end> <count> [<consumer>]]"},
      {"xrange", stream, "Reads entries, the oldest first.", "RO access",
       "<key> <start> <end> [COUNT <count>]"},
      {"xread", stream, "Reads the entries after an id, or waits for some.", "RO access",
       "[COUNT <count>] [BLOCK <milliseconds>] STREAMS <key>... <id>..."},
      {"xreadgroup", stream, "Reads entries as a group's consumer, or waits for some.", "RO access",
       "GROUP <group> <consumer> [COUNT <count>] [BLOCK <milliseconds>] [NOACK] STREAMS <key>... "
       "<id>..."},
      {"xrevrange", stream, "Reads entries, the newest first.", "RO access",
       "<key> <end> <start> [COUNT <count>]"},
      {"xsetid", stream | fast | grows, "Sets a stream's last id.", "RW update",
       "<key> <last-id> [ENTRIESADDED <entries-added>] [MAXDELETEDID <max-deleted-id>]"},
      {"xtrim", stream | varies, "Removes the oldest entries.", "RW delete",
       "<key> (MAXLEN | MINID) [= | ~] <threshold> [LIMIT <count>]"},
  });
  return table;
}

}  // namespace slotwise::commands
