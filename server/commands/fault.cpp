// FAULT, which makes a node misbehave for a while, for drills.
#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace fault {

using server::fault_board;
using server::fault_kind;

bool allowed(node_call& call) {
  if (call.node.config.enable_faults) return true;
  call.reply.error("ERR fault injection is off: start the server with --enable-faults");
  return false;
}

std::optional<std::int64_t> up_to(node_call& call, std::string_view word, std::int64_t most,
                                  std::string_view what) {
  const auto number = parse_integer(word);
  if (number && *number >= 1 && *number <= most) return number;
  return refuse(call.reply, fmt::format("ERR {} must be a whole number from 1 to {}", what, most));
}

std::optional<std::int64_t> amount_of(node_call& call, fault_kind kind) {
  if (kind == fault_kind::stall) return 1;
  if (kind == fault_kind::errors) return up_to(call, call.words[2], 100, "the percentage");
  return up_to(call, call.words[2], fault_board::max_latency.count(), "the latency in ms");
}

template <fault_kind Kind>
void inject(node_call& call) {
  if (!allowed(call)) return;
  const auto ending = call.words.last(2);
  if (!is_keyword(ending[0], "for")) return call.reply.error(subcommand_usage_error(call));
  const auto amount = amount_of(call, Kind);
  if (!amount) return;
  const auto length =
      up_to(call, ending[1], fault_board::max_duration.count(), "the duration in ms");
  if (!length) return;

  call.node.faults.inject(
      Kind, {*amount, std::chrono::steady_clock::now() + std::chrono::milliseconds(*length)});
  server::log::warning(fmt::format("{} injected a fault for {} ms: {} {}",
                                   call.client.peer.to_string(), *length,
                                   server::fault_names[static_cast<std::size_t>(Kind)],
                                   Kind == fault_kind::stall ? "everything" : call.words[2]));
  call.reply.ok();
}

void clear(node_call& call) {
  if (!allowed(call)) return;
  if (call.node.faults.any()) {
    server::log::info(call.client.peer.to_string() + " cleared all faults");
  }
  call.node.faults.clear();
  call.reply.ok();
}

void list(node_call& call) {
  if (!allowed(call)) return;
  const auto now = std::chrono::steady_clock::now();
  const auto faults = call.node.faults.active(now).by_kind;
  const auto in_force = [](const server::fault& each) { return each.amount != 0; };
  call.reply.array(static_cast<std::size_t>(std::ranges::count_if(faults, in_force)));
  for (std::size_t kind = 0; kind < faults.size(); ++kind) {
    if (!in_force(faults[kind])) continue;
    call.reply.map(3);
    call.reply.key("fault").string(server::fault_names[kind]);
    call.reply.key("amount").integer(faults[kind].amount);
    call.reply.key("remaining-ms")
        .integer(std::chrono::ceil<std::chrono::milliseconds>(faults[kind].until - now).count());
  }
}

constexpr node_flags always = runs::while_loading | runs::despite_faults;

constexpr auto table = std::to_array<node_command>({
    {"fault|clear", 2, clear, always},
    {"fault|disk-latency", 5, inject<fault_kind::disk_latency>, always},
    {"fault|errors", 5, inject<fault_kind::errors>, always},
    {"fault|help", 2, reply_with_help, always},
    {"fault|latency", 5, inject<fault_kind::latency>, always},
    {"fault|list", 2, list, always},
    {"fault|stall", 4, inject<fault_kind::stall>, always},
});

}  // namespace fault
}  // namespace

std::span<const node_command> fault_commands() noexcept { return fault::table; }

}  // namespace slotwise::commands
