// `slotwise cluster down`: stops the cluster that `cluster up` started in a directory.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/server.hpp>

#include "cluster_directory.hpp"
#include "json_output.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"

namespace slotwise::program {

exit_status run(const cluster_down_arguments& arguments) {
  const cluster_directory locked(arguments.directory);
  const std::chrono::seconds patience(locked.holds_data() ? 120 : 3);
  // etcd goes last, so that the nodes can give up their leases.
  const std::size_t stopped = local::stop_servers(arguments.directory, patience, "node-");
  const bool had_etcd =
      local::stop_servers(arguments.directory, std::chrono::seconds(10), "etcd-") != 0;
  if (arguments.json) {
    print_json({{"stopped", stopped}});
  } else if (stopped == 0 && !had_etcd) {
    print_line(fmt::format("No node was running in {}.", escaped(arguments.directory)));
  } else {
    print_line(fmt::format("Stopped {}{}.", counted(stopped, "node"), had_etcd ? " and etcd" : ""));
  }
  return exit_status::done;
}

}  // namespace slotwise::program
