// The notes on EVAL and SCRIPT.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> script_notes() noexcept {
  using namespace trait;
  constexpr std::string_view by_source = "<script> <numkeys> [<key>...] [<arg>...]";
  constexpr std::string_view by_digest = "<sha1> <numkeys> [<key>...] [<arg>...]";
  static constexpr auto table = std::to_array<command_note>({
      {"eval", scripting, "Runs a Lua script.", "RW access update", by_source},
      {"eval_ro", scripting, "Runs a Lua script that only reads.", "RO access", by_source},
      {"evalsha", scripting, "Runs a cached script.", "RW access update", by_digest},
      {"evalsha_ro", scripting, "Runs a cached script that only reads.", "RO access", by_digest},
      {"script", 0, "Commands about Lua scripts."},
      {"script|exists", scripting | to_all_shards | all_true, "Says which scripts are cached.", "",
       "<sha1>..."},
      {"script|flush", scripting | to_all_nodes | all_ok, "Empties the cache of scripts.", "",
       "[ASYNC | SYNC]"},
      {"script|help", scripting, "Lists the subcommands."},
      {"script|kill", scripting | to_all_shards | one_ok,
       "Ends the scripts that keep the node busy, and drops their writes."},
      {"script|load", scripting | to_all_nodes | all_ok, "Caches a script, and gives its digest.",
       "", "<script>"},
      {"script|show", scripting, "Gives a cached script's source.", "", "<sha1>"},
  });
  return table;
}

}  // namespace slotwise::commands
