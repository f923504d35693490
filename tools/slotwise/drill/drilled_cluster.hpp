// The cluster that a drill works on, as the drill's own hands reach it, apart from the load.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <slotwise/client.hpp>
#include <slotwise/local/cluster_keys.hpp>
#include <slotwise/local/relay.hpp>

#include "drill/settings.hpp"
#include "subcommands.hpp"

namespace slotwise::program::drill {

/// The silence after which a cluster replaces a primary.
struct failover_setting {
  std::string_view name;
  std::optional<duration> value;  ///< Absent if the cluster would not tell.
  duration usual;

  duration likely() const noexcept { return value.value_or(usual); }
};

/// For any thread, except where it says otherwise.
class drilled_cluster {
public:
  /// Connects, or throws. `controller` may name nothing.
  drilled_cluster(options load, cluster_flags controller);

  /// As it was found.
  const topology& map() const noexcept { return *map_; }

  /// Asks anew, since a client's map may be some seconds old. Null if no node answers.
  std::shared_ptr<const topology> map_now();

  /// Such as `Valkey 9.1.0`.
  const std::string& engine() const noexcept { return engine_; }
  bool is_slotwise() const noexcept { return is_slotwise_; }

  /// What the load's clients connect with. For the first thread, as is the next.
  options load_options() const;

  /// A relay that the load's clients reach `node` through, if they connect afterwards.
  local::relay& detour(const address& node);

  /// The latest client. It outwaits the faults' own commands, whatever the URL asks of the load.
  std::shared_ptr<client> control();

  /// One that knows `node`, unless the cluster has dropped it.
  std::shared_ptr<client> control_of(const address& node);

  template <class T>
  result<T> ask(const address& node, command<T> question) {
    return control_of(node)->exec(question.on(node));
  }

  /// A field of INFO. Empty if the node does not answer.
  std::string info(const address& node, std::string_view section, std::string_view field);
  bool is_primary(const address& node);

  /// Whether it is a primary, or a replica that has caught up with one.
  bool is_in_step(const address& node);

  /// Whether the shard has a replica that map() leaves out, as it does one that has failed.
  bool has_unlisted_replica(const shard& copies);

  /// Remembers that the drill itself had a replica take the place of `primary`.
  void note_forced_failover(const address& primary);
  bool was_forced_out(const address& primary);

  /// Throws unless the node is seen to be a process on this machine that may be signalled.
  pid_t process_of(const address& node);

  /// Absent if nothing fails over.
  std::optional<failover_setting> failover_rule();

  /// Those that were given, or else the directory of the `cluster up` that started the cluster.
  const cluster_flags& controller_flags() const noexcept { return controller_; }

  /// The keys in etcd. Throws, saying that `purpose` needs them, unless they are this cluster's.
  local::cluster_keys controller(std::string_view purpose);

private:
  std::optional<pid_t> find_process(const address& node);
  bool reconnect();
  const address& first_node() const { return map_->shards().front().primary.endpoint; }

  options load_;
  options patient_;
  cluster_flags controller_;
  std::shared_ptr<const topology> map_;
  std::string engine_;
  bool is_slotwise_ = false;
  bool uses_etcd_ = false;
  std::map<address, local::relay> detours_;

  std::mutex mutex_;
  std::shared_ptr<client> control_;
  std::set<address> forced_out_;
};

/// The node's own directory, if `process` is a server that `cluster up` started for this user.
std::optional<std::filesystem::path> directory_of_local_node(pid_t process);

/// Asks a few times a second until `condition` holds. False if it does not within `limit`.
[[nodiscard]] bool comes_true(const std::function<bool()>& condition, duration limit);

}  // namespace slotwise::program::drill
