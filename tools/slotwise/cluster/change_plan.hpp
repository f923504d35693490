// A change to a cluster: shown first, and then asked of the controller and followed to its end.
#pragma once

#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <slotwise/local/cluster_keys.hpp>

#include "cluster/names.hpp"
#include "interruption.hpp"
#include "subcommands.hpp"

namespace slotwise::program {

struct change_plan {
  std::vector<std::string> steps;  ///< A sentence each.
  std::vector<std::string> warnings;
  json details = json::object();  ///< More fields for `--json`.

  /// The requests of a stage run side by side, once those before are done. None: nothing to do.
  std::vector<std::vector<control::request_record>> stages;

  std::vector<std::string> cancelled;  ///< The names of earlier requests, to be ended instead.

  std::string afterwards;  ///< What the operator may want to do next.

  /// Describes the `shards` of a request to create or add them, and makes that the only stage.
  void add_shards(const named_cluster& cluster, control::request_record request);
};

/// What the subcommands that change a cluster have in common.
class cluster_change {
public:
  /// Reads the cluster's state. Make it before any thread.
  explicit cluster_change(const change_arguments& arguments);

  const named_cluster& cluster() const noexcept { return cluster_; }

  /// Waits, and throws if Ctrl-C comes meanwhile.
  void pause(std::chrono::nanoseconds time);

  /// Prints `plan`, and unless this is a dry run, carries it out. Throws if that fails or is
  /// interrupted.
  exit_status carry_out(const change_plan& plan);

private:
  /// Waits until the requests have ended, and gives why each that is not done is not. Ctrl-C
  /// cancels those that can be.
  std::vector<std::string> follow(const std::vector<std::string>& requests);
  void show(const change_plan& plan) const;
  void show_progress(const std::string& text);
  void await_replicas(const control::request_record& request);
  void interrupt(const std::vector<std::string>& requests);

  const change_arguments& arguments_;
  interruption stop_;
  local::cluster_keys keys_;
  named_cluster cluster_;
  std::string last_progress_;
};

/// Throws unless each of `nodes` can be put in a shard.
void require_placeable(const named_cluster& cluster, const std::vector<std::string>& nodes,
                       bool keys_may_go);

/// The nodes that `names` name, each once.
std::vector<std::string> find_nodes(const named_cluster& cluster,
                                    const std::vector<std::string>& names);

}  // namespace slotwise::program
