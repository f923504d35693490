// Tells a client how a command is used.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/commands/node_command.hpp"

namespace slotwise::commands {

/// The handler of every container's HELP.
void reply_with_help(node_call& call);

/// For a subcommand whose arguments have none of its forms.
std::string subcommand_usage_error(std::span<const std::string_view> words);
inline std::string subcommand_usage_error(const node_call& call) {
  return subcommand_usage_error(call.words);
}

/// Writes a `command_note::usage` as the `arguments` of COMMAND DOCS, which are valkey-cli's hints.
void write_arguments(reply_writer& reply, std::string_view syntax);

}  // namespace slotwise::commands
