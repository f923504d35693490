// `slotwise topology`: shows the map that a client gets from the cluster.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/client.hpp>

#include "subcommands.hpp"
#include "terminal.hpp"
#include "topology_output.hpp"
#include "usage/url.hpp"

namespace slotwise::program {

exit_status run(const topology_arguments& arguments) {
  const auto map = client::connect(read_url(arguments.url))->topology();
  if (arguments.json) {
    print_json(json_topology(*map));
  } else {
    print_topology(*map);
    if (map->independent()) {
      print_line("These are independent servers, and ketama places the keys.");
    } else if (!map->clustered()) {
      print_line("This is a standalone server, used as one shard.");
    }
  }
  if (map->covered_slots() < slot_count) {
    print_notice(fmt::format("{} slots have no owner", slot_count - map->covered_slots()));
  }
  return exit_status::done;
}

}  // namespace slotwise::program
