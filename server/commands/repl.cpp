// REPL: how another node gets a link to this one, and where this node's copy stands.
#include <array>

#include <fmt/core.h>

#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/replication/frames.hpp"

namespace slotwise::commands {
namespace {
namespace repl {

bool in_cluster(node_call& call) {
  if (call.node.replication.directed()) return true;
  call.reply.error("ERR this node is in no cluster: start it with --topology or --meta");
  return false;
}

void link(node_call& call) {
  if (!in_cluster(call)) return;
  if (call.words[2] != std::to_string(replication::protocol_version)) {
    return call.reply.error(
        fmt::format("ERR this node speaks version {} of the replication protocol",
                    replication::protocol_version));
  }
  call.client.close_after_reply = true;
  call.client.becomes_link = true;
  call.reply.ok();
}

void link_for_messages(node_call& call) {
  if (!in_cluster(call)) return;
  if (call.words[2] != std::to_string(messages::link_version)) {
    return call.reply.error(fmt::format("ERR this node speaks version {} of the message protocol",
                                        messages::link_version));
  }
  if (!server::is_id(call.words[3])) {
    return call.reply.error(fmt::format("ERR the node id {}", server::id_rule));
  }
  call.client.close_after_reply = true;
  call.client.becomes_link = true;
  call.client.messages_from = call.words[3];
  call.reply.ok();
}

void position(node_call& call) {
  constexpr std::array<std::string_view, 4> duties = {"hold", "follow", "lend", "lead"};
  constexpr std::array<std::string_view, 4> copies = {"empty", "filling", "ragged", "exact"};
  if (!in_cluster(call)) return;
  const replication::details now = call.node.replication.details();
  call.reply.map(5);
  call.reply.key("duty").string(duties.at(static_cast<std::size_t>(now.what)));
  call.reply.key("copy").string(copies.at(static_cast<std::size_t>(now.copy)));
  call.reply.key("term").integer(static_cast<std::int64_t>(now.at.in_term));
  call.reply.key("offset").natural(now.at.offset);
  call.reply.key("history").string(fmt::format("{:016x}", static_cast<std::uint64_t>(now.history)));
}

constexpr node_flags for_links =
    runs::while_loading | runs::despite_faults | runs::outside_transactions;

constexpr auto table = std::to_array<node_command>({
    {"repl|help", 2, reply_with_help, runs::while_loading},
    {"repl|link", 3, link, for_links},
    {"repl|messages", 4, link_for_messages, for_links},
    {"repl|position", 2, position, runs::while_loading},
});

}  // namespace repl
}  // namespace

std::span<const node_command> repl_commands() noexcept { return repl::table; }

}  // namespace slotwise::commands
