// Reading the program's arguments.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "subcommands.hpp"

namespace slotwise::program {

/// What `--help` or `--version` asks to have printed.
struct help_text {
  std::string text;
};

using invocation =
    std::variant<help_text, cli_arguments, topology_arguments, route_arguments, import_arguments,
                 backup_arguments, restore_arguments, cluster_up_arguments, cluster_down_arguments,
                 cluster_create_arguments, cluster_status_arguments, cluster_add_node_arguments,
                 cluster_remove_node_arguments, cluster_failover_arguments,
                 cluster_rebalance_arguments, cluster_cancel_arguments, drill_arguments,
                 plan_arguments, top_arguments, doctor_arguments>;

/// `words` are the arguments after the program's name. Throws a `usage_error` that repeats no word
/// which might hold a password.
invocation parse_command_line(std::vector<std::string> words);

/// Whether `--json` is among the flags, even of a command line that cannot be parsed.
bool asks_for_json(std::vector<std::string> words);

}  // namespace slotwise::program
