// A real cluster of server processes on the loopback interface.
#pragma once

#include <slotwise/local/etcd.hpp>
#include <slotwise/local/server.hpp>
#include <slotwise/slot.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace slotwise::local {

/// Also the distance from a node's port to its bus or metrics port, where the first is chosen.
inline constexpr std::size_t max_cluster_nodes = 50;

/// From the first node's port to the two of etcd, which take the place of two nodes' metrics.
inline constexpr std::size_t etcd_port_offset = (2 * max_cluster_nodes) - 2;
inline constexpr std::size_t max_nodes_beside_etcd = max_cluster_nodes - 2;

class cluster_keys;

struct cluster_options {
  /// What all nodes share. Each gets a subdirectory of `node.directory`. With `node.port` P, the
  /// nodes (at most 50) listen on P, P+1, ... and their buses or metrics on P+50, P+51, ...
  server_options node;
  std::size_t shards = 3;
  std::size_t replicas = 0;  ///< Per shard.

  /// How long a node may be silent before the others give up on it. For slotwise-servers it is
  /// the lease, and so from 2 to 60 s.
  std::chrono::milliseconds node_timeout = std::chrono::seconds(15);

  std::size_t spares = 0;      ///< More slotwise-servers, in no shard. They need etcd.
  bool topology_file = false;  ///< For slotwise-servers: do without etcd even if it is installed.

  std::size_t node_count() const noexcept { return (shards * (replicas + 1)) + spares; }

  /// Whether the cluster would start an etcd: as the one before it in the directory did, if any.
  bool uses_etcd() const;
};

/// Where a cluster of slotwise-servers in `directory` keeps its topology: in one or the other.
std::filesystem::path topology_file_in(const std::filesystem::path& directory);
std::filesystem::path etcd_directory_in(const std::filesystem::path& directory);

/// Runs from construction, which returns once it is ready, to destruction. Shards get equal runs
/// of slots, in order. Copy `c` of shard `s` (the primary is copy 0) is in zone `(s + c) % 3` of
/// az-a, az-b and az-c. Not thread-safe.
///
/// slotwise-servers take up the slots and the data that an earlier cluster left in the directory.
/// They run on an etcd of one member. On a topology file instead, nothing fails over, and of the
/// changes below they can only `reassign`.
class cluster {
public:
  explicit cluster(cluster_options options);
  cluster(const cluster&) = delete;
  cluster& operator=(const cluster&) = delete;
  ~cluster();

  /// What `--meta` takes. Empty if it does not run on etcd.
  std::string meta() const;

  /// In the order of their start: the first primaries, then their replicas, then spares.
  std::vector<server*> nodes() const;
  std::size_t shard_count() const noexcept { return shards_.size(); }

  /// A shard's nodes, the primary first. Roles and slots are as of the last `wait_until_ready`,
  /// which the operations below end with.
  const std::vector<server*>& copies(std::size_t shard) const { return shards_.at(shard); }
  server& primary(std::size_t shard) const { return *copies(shard).front(); }
  server& replica(std::size_t shard, std::size_t n = 0) const { return *copies(shard).at(n + 1); }
  std::size_t shard_of(hash_slot slot) const { return owners_.at(to_index(slot)); }
  std::size_t shard_of(std::string_view key) const { return shard_of(slot_of(key)); }

  /// A connection string with every shard's primary as a seed, and no password or options.
  std::string url() const;

  /// `ADDRESS=ZONE,...` for every node: the `zones` option for an engine that announces none.
  std::string zone_map() const;

  /// Waits until all awake nodes agree that awake primaries serve every slot, and list every awake
  /// replica, which is in sync. After a primary is killed, that means after the failover.
  void wait_until_ready(std::chrono::milliseconds limit = std::chrono::seconds(60));

  /// Makes `successor`, a replica, the primary of its shard, losing no write.
  void fail_over(server& successor);

  /// Moves slots to the shard `to`, one after another and key by key if the engine can.
  void migrate(slot_range slots, std::size_t to);

  /// The steps of `migrate` for one slot, to stop half way. They do not wait for the replicas.
  /// slotwise-server has no such steps.
  void begin_migration(hash_slot slot, std::size_t to);
  void migrate_keys(const std::vector<std::string>& keys, std::size_t to);
  void finish_migration(hash_slot slot, std::size_t to);

  /// Moves slots of one shard in a single step. Needs `engine::migrates_atomically`.
  void migrate_atomically(slot_range slots, std::size_t to);

  /// Gives slots to the shard `to` in the topology file, and sends SIGHUP. Their keys stay behind.
  void reassign(slot_range slots, std::size_t to);

  /// Adds a shard with the usual replicas and no slots, and gives its number.
  std::size_t add_shard();

  /// Moves a shard's slots to `heir` as `migrate` does, and ends its nodes. Later shards are
  /// renumbered.
  void remove_shard(std::size_t shard, std::size_t heir);

  /// Leaves detached nodes running; `stop_servers` on their directory ends them later.
  void release() noexcept;

private:
  static std::string zone_of(std::size_t shard, std::size_t copy);
  slot_range equal_share(std::size_t shard) const;
  server_options next_node(std::size_t shard);
  server_options next_node_in(std::string zone);
  void start_node(std::size_t shard, server_options node);

  void form_on_etcd();
  void require_same_shape(std::size_t replicas) const;
  void await_registration();
  std::string adopt_members();
  cluster_keys& controller() const;
  void order_failover(const server& successor);
  void order_move(std::vector<slot_range> slots, std::size_t to);
  void order_new_shard(std::size_t shard);
  void order_removal(std::size_t shard, std::size_t heir);

  void form_from_file();
  void form_by_gossip();
  void start_gossiping_node(std::size_t shard);
  void introduce_nodes();
  void attach_replicas(std::size_t shard);
  std::string why_not_ready();
  bool is_member(const server& node) const;
  std::string adopt_layout(const admin_reply& slots);

  cluster_options options_;
  std::optional<temporary_directory> scratch_;
  std::unique_ptr<etcd> etcd_;
  std::unique_ptr<cluster_keys> keys_;
  std::vector<std::string> shard_ids_;  // In etcd, in the order of `shards_`.
  std::vector<std::unique_ptr<server>> nodes_;
  std::vector<std::vector<server*>> shards_;
  std::vector<std::size_t> owners_;
  std::size_t nodes_started_ = 0;
};

}  // namespace slotwise::local
