// Real servers on a real three-member etcd, for tests that break them.
#pragma once

#include "needs_etcd.hpp"

#include "server/control/cluster_state.hpp"
#include "server/etcd/blocking_client.hpp"

#include <slotwise/local/network.hpp>
#include <slotwise/options.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace slotwise::test {

using time_point = std::chrono::steady_clock::time_point;

inline time_point now() { return std::chrono::steady_clock::now(); }

struct layout {
  std::size_t shards = 1;
  std::uint32_t replicas = 2;
  std::size_t zones = 3;  ///< That have nodes. Each of the three has a member of etcd.
  bool spare = false;     ///< It starts first, and so runs the controller.
  std::chrono::seconds replace_after = control::cluster_settings().replace_after;
  bool harms_etcd = false;  ///< Otherwise it shares one with other tests, under its own prefix.
  bool apart = false;       ///< Each zone is a machine of a `local::network`.
};

/// The same for a node with no cluster yet, or none at all.
local::server_options small_node(std::vector<std::string> flags);

class etcd_cluster : public needs_etcd {
protected:
  void TearDown() override;

  /// False if the test cannot run here, and has been skipped.
  [[nodiscard]] bool start(const layout& plan);

  local::server& add_node(std::size_t zone, std::vector<std::string> flags = {});

  // Shards are numbered in the order of their first slots. Roles are those that etcd has now.

  control::cluster_state state();
  control::shard_record record(std::size_t shard);
  local::server& primary(std::size_t shard = 0) { return node(record(shard).primary); }
  local::server& replica(std::size_t shard = 0, std::size_t n = 0);
  local::server& controller();
  local::server& node(const std::string& id) const;
  std::size_t zone_of(const local::server& member) const;

  /// For each shard, a hash tag such as `{7}` that was its own at the start.
  const std::vector<std::string>& tags() const noexcept { return tags_; }

  /// For a client that must see no error, on a machine that may stall.
  options patient_client() const;
  options default_client() const;

  /// Until every shard has an awake primary, every awake replica is in sync, and every awake node
  /// tells clients so. Throws, with what is amiss.
  void wait_until_settled();

  /// Returns at once, with the request's name.
  std::string submit(const control::request_record& request);
  control::request_record wait_for_end(const std::string& name);

  /// Returns once each awake replica has them all.
  void store_keys(std::size_t shard, std::size_t count, std::size_t bytes = 10);
  void expect_keys(std::size_t shard, std::size_t count, std::size_t bytes = 10) const;

  std::optional<local::network> network;
  std::vector<local::machine> machines = std::vector<local::machine>(3);
  std::shared_ptr<local::etcd> meta;
  std::string meta_urls;
  std::vector<std::unique_ptr<local::server>> nodes;
  std::vector<std::string> shard_ids;

private:
  void create(const layout& plan, std::size_t first_node);
  std::string why_unsettled();

  std::optional<etcd::blocking_client> keys_;
  std::vector<std::string> tags_;
  std::size_t requests_ = 0;
};

/// Prints a time, and keeps it in the test's report. Nothing is asserted of it.
void record_time(const std::string& name, std::chrono::nanoseconds taken);

}  // namespace slotwise::test
