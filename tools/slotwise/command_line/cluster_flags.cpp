// The flags and help of `slotwise cluster`.
#include <slotwise/local/cluster.hpp>

#include "command_line/subcommand.hpp"
#include "server/control/schema.hpp"

namespace slotwise::program {
namespace {

using namespace std::chrono_literals;

void define_up_and_down(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_up_arguments> up(
      cluster, chosen, "up", "Start a cluster on this machine, and wait until it serves",
      "  slotwise cluster up --dir /tmp/cluster --port 7000\n"
      "  slotwise cluster up --dir /tmp/valkey --port 7100 --engine valkey --replicas 1");
  up.add("--dir", up->directory, "Where the nodes keep their files")->required();
  up.add_number("--port", up->port, 1, 65435,
                "The first node's; others of the next 99 are used too")
      ->required()
      ->default_str("");
  up.add_number("--shards", up->shards, 1, local::max_cluster_nodes, "Primaries");
  up.add_number("--replicas", up->replicas, 0, local::max_cluster_nodes - 1, "For each shard");
  up.add_number("--spares", up->spares, 0, local::max_cluster_nodes - 1, "More nodes, in no shard");
  up.add("--engine", up->engine,
         "slotwise, or valkey, for which Redis stands in where it is absent");
  up.add_duration("--lease,--node-timeout", up->lease, 100ms, 1h,
                  "Silence that starts a failover (3s, or 10s for valkey)")
      ->default_str("");

  subcommand<cluster_down_arguments> down(cluster, chosen, "down",
                                          "Stop a cluster that `cluster up` started",
                                          "  slotwise cluster down --dir /tmp/cluster");
  down.add("--dir", down->directory, "The directory that `cluster up` was given")->required();
}

void define_create_and_status(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_create_arguments> create(
      cluster, chosen, "create", "Make a cluster of the nodes that were started with this --meta",
      "  slotwise cluster create --meta http://10.0.0.1:2379 --shards 3 --replicas 1");
  create.add_nodes("The nodes to use, if not all");
  create
      .add_number("--shards", create->shards, 1, slot_count,
                  "Primaries (as many as there are nodes for)")
      ->default_str("");
  create.add_number("--replicas", create->replicas, 0, control::max_replicas, "For each shard");
  create.add_duration("--lease", create->lease, control::min_lease, control::max_lease,
                      "Silence that starts a failover");
  create.add_duration("--replace-after", create->replace_after, 1s, 24h,
                      "How long a replica may be down before a spare replaces it");
  create.add_flag("--force", create->force, "Use nodes that hold keys, which are lost");
  create.add_cluster();

  subcommand<cluster_status_arguments> status(
      cluster, chosen, "status", "Show roles, health, lag, work under way and risks",
      "  slotwise cluster status --meta http://10.0.0.1:2379\n"
      "  slotwise cluster status --dir /tmp/cluster --json");
  status.add_node_url();
  status.add_cluster();
}

void define_node_changes(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_add_node_arguments> add(
      cluster, chosen, "add-node", "Use running nodes as spares, replicas or a new shard",
      "  slotwise cluster add-node --meta http://10.0.0.1:2379 10.0.0.7:7000 --shard 2\n"
      "  slotwise cluster add-node --meta http://10.0.0.1:2379 --new-shard");
  add.add_nodes("Each was started with this --meta");
  add.add("--shard", add->shard, "Make them replicas in this shard");
  add.add_flag("--new-shard", add->new_shard, "Make a shard of them, or else of spares");
  add.add_flag("--force", add->force, "Use nodes that hold keys, which are lost");
  add.add_cluster();

  subcommand<cluster_remove_node_arguments> remove(
      cluster, chosen, "remove-node", "Give the work of nodes to others, and retire them",
      "  slotwise cluster remove-node --meta http://10.0.0.1:2379 10.0.0.7:7000\n"
      "  slotwise cluster remove-node --meta http://10.0.0.1:2379 --shard a7f64d11 --rate 50MiB");
  remove.add_nodes("If they are all of a shard, its slots go to the others");
  remove.add("--shard", remove->shard, "Remove all nodes of the shard with this id");
  remove.add_rate();
  remove.add_flag("--force", remove->force, "Replace a dead primary even if its keys are lost");
  remove.add_cluster();

  subcommand<cluster_failover_arguments> failover(
      cluster, chosen, "failover", "Hand a shard over to one of its replicas, losing nothing",
      "  slotwise cluster failover --meta http://10.0.0.1:2379 --shard 0\n"
      "  slotwise cluster failover --meta http://10.0.0.1:2379 --to 10.0.0.4:7000");
  failover.add("--shard", failover->shard, "Its number, or the start of its id");
  failover.add("--to", failover->to, "The replica (one in the zone with the fewest primaries)")
      ->type_name("NODE");
  failover.add_cluster();
}

void define_rebalance_and_cancel(CLI::App& cluster, invocation& chosen) {
  subcommand<cluster_rebalance_arguments> rebalance(
      cluster, chosen, "rebalance", "Move slots until the shards carry the same load",
      "  slotwise cluster rebalance --meta http://10.0.0.1:2379 --rate 50MiB\n"
      "  slotwise cluster rebalance --dir /tmp/cluster --by cpu --sample 30s --dry-run");
  rebalance.add("--by", rebalance->by, "What to even out")
      ->check(CLI::IsMember({"bytes", "keys", "cpu", "network", "slots"}));
  rebalance.add_duration("--sample", rebalance->sample, 100ms, 1h,
                         "How long to watch cpu or network");
  rebalance.add_number("--tolerance", rebalance->tolerance_percent, 0, 100,
                       "Move nothing if all shards are within this percentage of the mean");
  rebalance.add_rate();
  rebalance.add_node_url();
  rebalance.add_cluster();

  subcommand<cluster_cancel_arguments>(cluster, chosen, "cancel",
                                       "End the work that earlier commands left running",
                                       "  slotwise cluster cancel --meta http://10.0.0.1:2379")
      .add_cluster();
}

}  // namespace

void define_cluster(CLI::App& parent, invocation& chosen) {
  CLI::App& cluster = *parent.add_subcommand("cluster", "Start, inspect and reshape a cluster");
  cluster.require_subcommand(1);
  cluster.footer(
      "Examples:\n  slotwise cluster up --dir /tmp/cluster --port 7000\n"
      "  slotwise cluster status --dir /tmp/cluster");
  define_up_and_down(cluster, chosen);
  define_create_and_status(cluster, chosen);
  define_node_changes(cluster, chosen);
  define_rebalance_and_cancel(cluster, chosen);
}

}  // namespace slotwise::program
