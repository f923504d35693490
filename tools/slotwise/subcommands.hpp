// The program's subcommands: what each is given, and how it ends.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "doctor/limits.hpp"
#include "drill/settings.hpp"
#include "transfer/settings.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program {

enum class exit_status : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

struct cli_arguments {
  std::string url;
  std::string node;                  ///< Empty to let the client route.
  std::vector<std::string> command;  ///< Empty to read commands from standard input.
  bool json = false;
};

struct topology_arguments {
  std::string url;
  bool json = false;
};

struct route_arguments {
  std::string url;
  std::vector<std::string> keys;
  bool json = false;
};

struct import_arguments {
  std::string from;
  std::string to;
  std::string state_file;  ///< Empty: one in the working directory, named after the two sides.
  transfer::job_settings job;
  bool replace = false;
  bool verify = false;
  bool repair = false;
  bool delete_extra = false;
  bool dry_run = false;
  bool json = false;
};

struct backup_arguments {
  std::string from;
  std::string file;
  transfer::job_settings job;
  bool replace = false;
  bool json = false;
};

struct restore_arguments {
  std::string file;
  std::string to;  ///< May be empty in a dry run.
  transfer::job_settings job;
  bool replace = false;
  bool verify = false;
  bool dry_run = false;
  bool json = false;
};

struct cluster_up_arguments {
  std::string directory;
  std::uint16_t port = 0;
  std::size_t shards = 3;
  std::size_t replicas = 2;
  std::size_t spares = 0;
  std::string engine = "slotwise";
  std::chrono::nanoseconds lease{0};  ///< 0: what suits the engine.
  bool json = false;
};

struct cluster_down_arguments {
  std::string directory;
  bool json = false;
};

/// Which cluster on etcd is meant, and how to be let in.
struct cluster_flags {
  std::string meta;
  std::string directory;  ///< Of `cluster up`, in place of `meta`.
  std::string user;
  std::string password_file;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;

  bool name_a_cluster() const noexcept { return !meta.empty() || !directory.empty(); }
};

struct cluster_status_arguments {
  cluster_flags cluster;
  std::string url;  ///< For the nodes' password and TLS. May be empty.
  bool json = false;
};

/// What every subcommand takes that changes a cluster.
struct change_arguments {
  cluster_flags cluster;
  bool dry_run = false;
  bool json = false;
};

struct cluster_create_arguments : change_arguments {
  std::vector<std::string> nodes;  ///< Empty: all that are running.
  std::size_t shards = 0;          ///< 0: as many as there are nodes for.
  std::size_t replicas = 2;
  std::chrono::nanoseconds lease = std::chrono::seconds(3);
  std::chrono::nanoseconds replace_after = std::chrono::minutes(1);
  bool force = false;
};

struct cluster_add_node_arguments : change_arguments {
  std::vector<std::string> nodes;
  std::string shard;
  bool new_shard = false;
  bool force = false;
};

struct cluster_remove_node_arguments : change_arguments {
  std::vector<std::string> nodes;
  std::string shard;
  std::uint64_t bytes_per_second = 0;  ///< 0: no limit.
  bool force = false;
};

struct cluster_failover_arguments : change_arguments {
  std::string shard;
  std::string to;
};

struct cluster_rebalance_arguments : change_arguments {
  std::string url;  ///< As for `status`.
  std::string by = "bytes";
  std::chrono::nanoseconds sample = std::chrono::seconds(10);
  double tolerance_percent = 2;
  std::uint64_t bytes_per_second = 0;  ///< 0: no limit.
};

struct cluster_cancel_arguments : change_arguments {};

struct drill_arguments {
  std::string url;
  drill::settings settings;
  cluster_flags cluster;  ///< May name nothing.
  bool yes = false;
  bool json = false;
};

struct plan_arguments {
  std::string url;  ///< Empty if the data is described instead.
  std::optional<double> keys;
  std::optional<double> key_bytes;
  std::optional<double> value_bytes;
  std::optional<double> data_bytes;
  std::optional<double> expiring_percent;
  std::size_t samples = 1000;
  std::int64_t replicas = 1;
  std::string prices;  ///< Empty for the built-in ones.
  double memory_fill_percent = 75;
  double ssd_fill_percent = 70;
  bool no_overheads = false;
  bool print_prices = false;
  bool json = false;
};

struct top_arguments {
  std::string url;
  std::chrono::nanoseconds interval = std::chrono::seconds(2);
  std::size_t count = 1;  ///< Of reports, where they are printed. 0: no end.
  bool plain = false;     ///< Print them even to a terminal.
  bool keys = false;
  bool json = false;
};

struct doctor_arguments {
  std::string url;
  std::vector<std::string> ignored;
  std::chrono::nanoseconds sample = std::chrono::seconds(2);
  doctor::limits limits;
  bool quiet = false;
  bool json = false;
};

exit_status run(const cli_arguments& arguments);
exit_status run(const topology_arguments& arguments);
exit_status run(const route_arguments& arguments);
exit_status run(const import_arguments& arguments);
exit_status run(const backup_arguments& arguments);
exit_status run(const restore_arguments& arguments);
exit_status run(const cluster_up_arguments& arguments);
exit_status run(const cluster_down_arguments& arguments);
exit_status run(const cluster_create_arguments& arguments);
exit_status run(const cluster_status_arguments& arguments);
exit_status run(const cluster_add_node_arguments& arguments);
exit_status run(const cluster_remove_node_arguments& arguments);
exit_status run(const cluster_failover_arguments& arguments);
exit_status run(const cluster_rebalance_arguments& arguments);
exit_status run(const cluster_cancel_arguments& arguments);
exit_status run(const drill_arguments& arguments);
exit_status run(const plan_arguments& arguments);
exit_status run(const top_arguments& arguments);
exit_status run(const doctor_arguments& arguments);

}  // namespace slotwise::program
