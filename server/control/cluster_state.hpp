// A cluster's keys in etcd at one revision, decoded and indexed.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "server/control/schema.hpp"

namespace slotwise::control {

template <class Record>
struct stored : Record {
  etcd::revision created = etcd::revision::none;
  etcd::revision modified = etcd::revision::none;
  etcd::lease_id under_lease = etcd::lease_id::none;
  /// False: the value is damaged or of a later version. This is then the last one that could be
  /// read, or else a blank, and nobody should write the key.
  bool readable = true;

  /// To copy, change and write back.
  const Record& value() const noexcept { return *this; }
};

template <class Record>
using table = std::map<std::string, stored<Record>, std::less<>>;

/// Null if there is none.
template <class Record>
const stored<Record>* find(const table<Record>& records, std::string_view name) {
  const auto found = records.find(name);
  return found == records.end() ? nullptr : &found->second;
}

/// What to compare a key's revision with, whether it is there or not.
template <class Record>
etcd::revision revision_of(const stored<Record>* record) noexcept {
  return record != nullptr ? record->modified : etcd::revision::none;
}

/// Each event costs time in proportion to its own size, and the logarithm of the cluster's.
class cluster_state {
public:
  /// Replaces all. A snapshot of `keys::shared` alone has no reports, pledges or requests.
  void load(const etcd::snapshot& all);
  void apply(const etcd::changes& news);

  etcd::revision revision() const noexcept { return revision_; }

  const stored<cluster_settings>* settings() const { return find(settings_, ""); }
  const stored<election_record>* election() const { return find(election_, ""); }
  const table<shard_record>& shards() const noexcept { return shards_; }
  const table<node_record>& nodes() const noexcept { return nodes_; }
  const table<liveness_record>& live() const noexcept { return live_; }
  const table<standing_record>& standings() const noexcept { return standings_; }
  const table<report_record>& reports() const noexcept { return reports_; }
  const table<pledge_record>& pledges() const noexcept { return pledges_; }
  const table<request_record>& requests() const noexcept { return requests_; }

  /// The keys whose values cannot be read.
  const std::set<std::string>& unreadable() const noexcept { return unreadable_; }

  /// The settings' lease, or the default before there is a cluster.
  std::chrono::seconds lease() const;

  /// The id of the shard that `node` is in, or empty.
  std::string_view shard_of(std::string_view node) const;

  /// The node's report, if the process that wrote it is live.
  const stored<report_record>* current_report(std::string_view node) const;

  /// Whether the process that was given the shard's term is live.
  bool primary_is_live(const shard_record& shard) const;

  /// Holds for as long as `node` has the same process as here, or still none.
  etcd::comparison same_run(std::string_view node) const;

  /// Whether `node` is down and a live one has its address, as when it came back with an empty disk
  /// and so with a new id.
  bool is_superseded(std::string_view node) const;

  /// With only its id, if the node has no record.
  node_info info(std::string_view node) const;

  /// The shards that have a move, aborted or not.
  const std::set<std::string>& sources() const noexcept { return sources_; }

  /// Why the move of `source` was aborted. Empty if it was not.
  std::string move_problem(const shard_record& source) const;

  /// Rises whenever `describe` may give something else.
  std::uint64_t shape_changes() const noexcept { return shape_changes_; }

  /// What clients are shown: no shards before the cluster is created, and no spares.
  server::cluster_description describe() const;

private:
  void take(const etcd::key_value& entry, bool deleted);
  void take_shard(std::string_view id, const etcd::key_value& entry, bool deleted);
  void take_node(std::string_view id, const etcd::key_value& entry, bool deleted);
  template <class Record>
  void store(table<Record>& records, std::string_view name, const etcd::key_value& entry,
             bool deleted);

  etcd::revision revision_ = etcd::revision::none;
  table<cluster_settings> settings_;
  table<election_record> election_;
  table<shard_record> shards_;
  table<node_record> nodes_;
  table<liveness_record> live_;
  table<standing_record> standings_;
  table<report_record> reports_;
  table<pledge_record> pledges_;
  table<request_record> requests_;

  std::set<std::string> unreadable_;
  std::map<std::string, std::string, std::less<>> shard_of_;
  std::set<std::pair<address, std::string>> addresses_;
  std::set<std::string> sources_;
  std::uint64_t shape_changes_ = 0;
};

}  // namespace slotwise::control
