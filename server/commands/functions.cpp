// FUNCTION FLUSH, which tools send to reset a server. There are no functions for it to delete.
#include <array>

#include "server/commands/arguments.hpp"
#include "server/commands/node_command.hpp"
#include "server/commands/usage.hpp"

namespace slotwise::commands {
namespace {
namespace functions {

void flush(node_call& call) {
  if (call.words.size() > 3) return call.reply.error(subcommand_usage_error(call));
  if (!is_flush_mode(call.words.subspan(2))) {
    return call.reply.error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  }
  call.reply.ok();
}

constexpr auto table = std::to_array<node_command>({
    {"function|flush", -2, flush},
    {"function|help", 2, reply_with_help, runs::while_loading},
});

}  // namespace functions
}  // namespace

std::span<const node_command> function_commands() noexcept { return functions::table; }

}  // namespace slotwise::commands
