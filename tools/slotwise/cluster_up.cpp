// `slotwise cluster up`: starts a cluster on this machine, and leaves it running.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/client.hpp>
#include <slotwise/local/cluster.hpp>
#include <slotwise/local/failure.hpp>

#include "cluster_directory.hpp"
#include "interruption.hpp"
#include "scrape_config.hpp"
#include "server/control/schema.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "topology_output.hpp"

namespace slotwise::program {
namespace {

void check(const cluster_up_arguments& arguments) {
  if (arguments.engine != "valkey" && arguments.engine != "slotwise") {
    throw usage_error("--engine takes slotwise or valkey");
  }
  if (arguments.directory.empty()) throw usage_error("--dir takes the name of a directory");
  const bool ours = arguments.engine == "slotwise";
  const std::size_t most = ours ? local::max_nodes_beside_etcd : local::max_cluster_nodes;
  if ((arguments.shards * (arguments.replicas + 1)) + arguments.spares > most) {
    throw usage_error(
        fmt::format("a local cluster has at most {} nodes: lower --shards or --replicas", most));
  }
  if (!ours && arguments.spares != 0) throw usage_error("--spares needs --engine slotwise");
  if (ours && arguments.replicas > control::max_replicas) {
    throw usage_error(fmt::format("a shard has at most {} --replicas", control::max_replicas));
  }
  const auto timeout = arguments.lease;
  if (ours && timeout.count() != 0 &&
      (timeout < control::min_lease || timeout > control::max_lease)) {
    throw usage_error(fmt::format("the --lease of slotwise-servers is from {}s to {}s",
                                  control::min_lease.count(), control::max_lease.count()));
  }
}

local::cluster_options shape_of(const cluster_up_arguments& arguments,
                                const local::engine& engine) {
  local::cluster_options shape{.node = {.engine = engine,
                                        .directory = arguments.directory,
                                        .port = arguments.port,
                                        .detached = true},
                               .shards = arguments.shards,
                               .replicas = arguments.replicas,
                               .node_timeout = engine.is_slotwise()
                                                   ? control::cluster_settings().lease
                                                   : std::chrono::seconds(10),
                               .spares = arguments.spares};
  if (engine.is_slotwise()) shape.node.flags = {"--enable-faults"};
  if (arguments.lease.count() != 0) {
    shape.node_timeout = std::chrono::ceil<std::chrono::milliseconds>(arguments.lease);
  }
  return shape;
}

/// So that the error can name the flag to change, and comes before anything is started.
void require_free_ports(const local::cluster_options& shape) try {
  const auto require = [&](std::size_t offset) {
    const local::reserved_port port(static_cast<std::uint16_t>(shape.node.port + offset));
  };
  for (std::size_t number = 0; number < shape.node_count(); ++number) {
    require(number);
    require(number + local::max_cluster_nodes);
  }
  if (!shape.uses_etcd()) return;
  require(local::etcd_port_offset);
  require(local::etcd_port_offset + 1);
} catch (const local::failure& taken) {
  throw local::failure(fmt::format("{}: choose another --port", taken.what()));
}

void start(const cluster_up_arguments& arguments, const local::engine& engine,
           const cluster_directory& directory, interruption& stop) {
  const local::cluster_options shape = shape_of(arguments, engine);
  require_free_ports(shape);
  if (engine.is_slotwise() && !shape.uses_etcd()) {
    print_notice(
        fmt::format("using a topology file, because {}: nothing fails over, and slots stay",
                    local::find_etcd() ? "the cluster in this directory was made with one"
                                       : "etcd is not installed (etcd-server in Debian)"));
  }
  local::cluster cluster(shape);
  const std::string url =
      cluster.url() + (engine.announces_zones() ? "" : "?zones=" + cluster.zone_map());
  const auto map = client::connect(url)->topology();
  if (stop.happened()) throw local::failure("interrupted, so the nodes were stopped again");
  directory.record(url, cluster.meta());
  write_scrape_config(arguments.directory, cluster, engine);

  if (arguments.json) {
    print_json({{"url", url},
                {"engine", engine.name()},
                {"meta", json_or_null(cluster.meta())},
                {"scrape_config", scrape_config_in(arguments.directory).string()},
                {"topology", json_topology(*map)}});
  } else {
    print_topology(*map);
    print_line(fmt::format("\n{} is serving at {}", engine.name(), url));
    if (!cluster.meta().empty()) print_line("Its etcd is at " + cluster.meta());
    print_line(fmt::format("To collect {} metrics:\n  {}",
                           engine.is_slotwise() ? "its" : "its clients'",
                           escaped(prometheus_command(arguments.directory))));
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
    start(arguments, engine, directory, stop);
  } catch (...) {
    if (!resumed) directory.clear();
    throw;
  }
  return exit_status::done;
}

}  // namespace slotwise::program
