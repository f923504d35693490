// `slotwise cluster up`: starts a cluster on this machine, and leaves it running.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/client.hpp>
#include <slotwise/local/cluster.hpp>
#include <slotwise/local/failure.hpp>

#include "cluster_directory.hpp"
#include "interruption.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "topology_output.hpp"

namespace slotwise::program {
namespace {

void check(const cluster_up_arguments& arguments) {
  if (arguments.engine != "valkey" && arguments.engine != "slotwise") {
    throw usage_error("--engine takes valkey or slotwise");
  }
  if (arguments.engine == "slotwise" && arguments.replicas != 0) {
    throw usage_error(
        "slotwise-server has no replication yet: add --replicas 0, or use --engine valkey");
  }
  if (arguments.directory.empty()) throw usage_error("--dir takes the name of a directory");
  if (arguments.shards * (arguments.replicas + 1) > local::max_cluster_nodes) {
    throw usage_error(
        fmt::format("a local cluster has at most {} nodes: lower --shards or --replicas",
                    local::max_cluster_nodes));
  }
}

/// So that the error can name the flag to change, and comes before anything is started.
void require_free_ports(const cluster_up_arguments& arguments) {
  const std::size_t nodes = arguments.shards * (arguments.replicas + 1);
  try {
    for (std::size_t port = arguments.port; port < arguments.port + nodes; ++port) {
      const local::reserved_port for_clients(static_cast<std::uint16_t>(port));
      const local::reserved_port for_bus_or_metrics(
          static_cast<std::uint16_t>(port + local::max_cluster_nodes));
    }
  } catch (const local::failure& taken) {
    throw local::failure(fmt::format("{}: choose another --port", taken.what()));
  }
}

void start(const cluster_up_arguments& arguments, const local::engine& engine,
           const cluster_directory& directory, interruption& stop) {
  std::vector<std::string> flags;
  if (engine.is_slotwise()) flags = {"--enable-faults"};
  local::cluster cluster(
      {.node = {.engine = engine,
                .directory = arguments.directory,
                .port = arguments.port,
                .flags = flags,
                .detached = true},
       .shards = arguments.shards,
       .replicas = arguments.replicas,
       .node_timeout = std::chrono::ceil<std::chrono::milliseconds>(arguments.node_timeout)});
  const std::string url =
      cluster.url() + (engine.announces_zones() ? "" : "?zones=" + cluster.zone_map());
  const auto map = client::connect(url)->topology();
  if (stop.happened()) throw local::failure("interrupted, so the nodes were stopped again");
  directory.record_url(url);

  if (arguments.json) {
    print_json({{"url", url}, {"engine", engine.name()}, {"topology", json_topology(*map)}});
  } else {
    print_topology(*map);
    print_line(fmt::format("\n{} is serving at {}", engine.name(), url));
  }
  cluster.release();
}

}  // namespace

exit_status run(const cluster_up_arguments& arguments) {
  check(arguments);
  interruption stop;
  const local::engine engine =
      local::require_engine(arguments.engine == "slotwise" ? "slotwise" : "");
  if (engine.family == local::engine_family::redis) {
    print_notice(fmt::format(
        "found no Valkey, so {} stands in; it announces no zones, so the URL lists them",
        engine.name()));
  }

  std::error_code unusable;
  std::filesystem::create_directories(arguments.directory, unusable);
  if (unusable) throw local::failure("cannot make " + arguments.directory, unusable.value());
  const cluster_directory directory(arguments.directory);
  const bool resumed = directory.claim(engine);
  try {
    require_free_ports(arguments);
    start(arguments, engine, directory, stop);
  } catch (...) {
    if (!resumed) directory.clear();
    throw;
  }
  return exit_status::done;
}

}  // namespace slotwise::program
