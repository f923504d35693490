// The flags and help of the subcommands that use a cluster as any client does.
#include "command_line/subcommand.hpp"

namespace slotwise::program {

void define_cli(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data) {
  subcommand<cli_arguments> cli(parent, chosen, "cli",
                                "Run one command, or a command for each line of input",
                                "  slotwise cli 127.0.0.1:7000 SET user:1 ada\n"
                                "  echo 'MGET user:1 user:2' | slotwise cli 127.0.0.1:7000 --json");
  cli.add_url();
  cli.add("COMMAND", cli->command, "Sent as it is, so flags go before it")->default_str("");
  cli.add("--node", cli->node, "Send every command to this node")->type_name("HOST:PORT");
  cli->command = data;
}

void define_topology(CLI::App& parent, invocation& chosen) {
  subcommand<topology_arguments> topology(parent, chosen, "topology",
                                          "Show the shards, their slots, nodes and zones",
                                          "  slotwise topology 127.0.0.1:7000");
  topology.add_url();
}

void define_route(CLI::App& parent, invocation& chosen, const std::vector<std::string>& data) {
  subcommand<route_arguments> route(parent, chosen, "route",
                                    "Show which node serves a key, and why",
                                    "  slotwise route '127.0.0.1:7000?read=zone&zone=az-b' user:1");
  route.add_url();
  route.add("KEY", route->keys, "One or more keys")->default_str("");
  route->keys = data;
}

}  // namespace slotwise::program
