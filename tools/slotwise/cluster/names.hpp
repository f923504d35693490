// What people call a cluster's shards and nodes, on the command line and in the output.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "json_output.hpp"
#include "server/control/placement.hpp"
#include "terminal.hpp"

namespace slotwise::program {

/// A cluster at one moment. Its shards are numbered as `slotwise topology` does it.
class named_cluster {
public:
  explicit named_cluster(control::cluster_state state);

  const control::cluster_state& state() const noexcept { return state_; }
  const std::vector<std::string>& shard_ids() const noexcept { return shard_ids_; }
  const control::shard_record& shard(const std::string& id) const { return state_.shards().at(id); }

  /// Throws, with the cure, unless the cluster has been created.
  void require_created() const;

  /// The id of the node with that address, or whose id begins so. Throws unless there is just one.
  std::string find_node(const std::string& name) const;

  /// The same for a shard, by its number or the start of its id.
  std::string find_shard(const std::string& name) const;

  /// Its address.
  std::string node_name(std::string_view id) const;

  /// Its address, and its zone if it has one.
  std::string node_and_zone(std::string_view id) const;

  /// Such as `shard 2`.
  std::string shard_name(const std::string& id) const;

  /// Its address, or null if etcd has none.
  json json_address(std::string_view id) const;

  json json_node(std::string_view id) const;

private:
  control::cluster_state state_;
  std::vector<std::string> shard_ids_;
  std::map<std::string, std::size_t> numbers_;
};

/// The primary, and then the replicas.
std::vector<std::string> members_of(const control::shard_record& shard);

bool is_retired(const control::cluster_state& state, const std::string& node);

/// Whether the node runs, and has reported that it holds some.
bool holds_keys(const control::cluster_state& state, const std::string& node);

/// The start of an id, as the servers' logs show it.
std::string short_id(std::string_view id);
bool is_start_of_id(std::string_view name);

/// Their ranges, but no more than fit a line.
std::string slots_in_brief(const control::slot_set& slots);

/// That `shard`, as named, has all its copies in `zone`.
std::string zone_warning(std::string_view shard, std::string_view zone);

}  // namespace slotwise::program
