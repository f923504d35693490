// TIME and SHUTDOWN: commands about the server's process.
#include <algorithm>
#include <array>

#include "server/commands/arguments.hpp"
#include "server/commands/call_scope.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/node_command.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace process {

auto time_for(const node_call& /*call*/) { return std::chrono::system_clock::now(); }
auto time_for(const data_call& call) { return call.scope->frozen_time(); }

template <class Call>
void time(Call& call) {
  const auto now = time_for(call).time_since_epoch();
  const std::int64_t microseconds = now / std::chrono::microseconds(1);
  call.reply.array(2);
  call.reply.string(std::to_string(microseconds / 1'000'000));
  call.reply.string(std::to_string(microseconds % 1'000'000));
}

// Valkey's options are accepted, and change nothing: every write is made durable regardless.
void shutdown(node_call& call) {
  const auto options = call.words.subspan(1);
  const auto count = [&](std::string_view keyword) {
    return std::ranges::count_if(options,
                                 [&](std::string_view word) { return is_keyword(word, keyword); });
  };
  if (!options.empty() && count("abort") == std::ssize(options)) {
    return call.reply.error("ERR No shutdown in progress.");
  }
  const auto known =
      count("save") + count("nosave") + count("now") + count("force") + count("safe");
  if (known != std::ssize(options) || (count("save") > 0 && count("nosave") > 0)) {
    return call.reply.error(errors::syntax);
  }
  // As with Valkey, the end of the connection is the answer.
  call.client.close_after_reply = true;
  call.node.request_shutdown("SHUTDOWN from " + call.client.peer.to_string());
}

constexpr auto table = std::to_array<node_command>({
    {"shutdown", -1, shutdown,
     runs::while_loading | runs::despite_faults | runs::outside_transactions},
    node_command{"time", 1, time<node_call>, runs::while_loading}.or_nested(time<data_call>),
});

}  // namespace process
}  // namespace

std::span<const node_command> process_commands() noexcept { return process::table; }

}  // namespace slotwise::commands
