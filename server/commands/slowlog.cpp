// SLOWLOG.
#include <array>

#include "server/commands/numbers.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace slowlog {

void get(node_call& call) {
  if (call.words.size() > 3) return call.reply.error(subcommand_usage_error(call));
  const auto count = call.words.size() == 3 ? parse_integer(call.words[2]) : 10;
  if (!count || *count < -1) {
    return call.reply.error("ERR count should be greater than or equal to -1");
  }
  const auto entries = call.node.slow_commands.latest(
      *count == -1 ? server::slow_log::max_entries : static_cast<std::size_t>(*count));

  call.reply.array(entries.size());
  for (const server::slow_command& entry : entries) {
    call.reply.array(6);
    call.reply.natural(entry.id);
    call.reply.integer(entry.when.time_since_epoch() / std::chrono::seconds(1));
    call.reply.integer(entry.time.count());
    call.reply.strings(entry.words);
    call.reply.string(entry.client_address);
    call.reply.string(entry.client_name);
  }
}

void length(node_call& call) { call.reply.natural(call.node.slow_commands.size()); }

void reset(node_call& call) {
  call.node.slow_commands.clear();
  call.reply.ok();
}

constexpr auto table = std::to_array<node_command>({
    {"slowlog|get", -2, get, runs::while_loading},
    {"slowlog|help", 2, reply_with_help, runs::while_loading},
    {"slowlog|len", 2, length, runs::while_loading},
    {"slowlog|reset", 2, reset, runs::while_loading},
});

}  // namespace slowlog
}  // namespace

std::span<const node_command> slowlog_commands() noexcept { return slowlog::table; }

}  // namespace slotwise::commands
