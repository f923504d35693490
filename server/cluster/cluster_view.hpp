// A cluster at one moment, as one of its nodes sees it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/cluster/description.hpp"

namespace slotwise::server {

/// What a node's settings say of it. Any text may be empty, even the endpoint's host: the node then
/// listens on all addresses and announces none.
struct node_identity : node_info {
  std::vector<std::string> other_hosts;  ///< By which a topology file may know it.
};

enum class node_place : std::uint8_t {
  unknown,  ///< It has not been told of its cluster yet.
  spare,    ///< It is in no shard.
  replica,
  primary,
};

inline constexpr std::array<std::string_view, 4> place_names = {"unknown", "spare", "replica",
                                                                "primary"};

/// Immutable.
class cluster_view {
public:
  /// Finds `self` in `cluster`, which is `completed`. Throws `topology_error` if it is not
  /// there, or if the two contradict each other.
  cluster_view(cluster_description cluster, const node_identity& self);

  /// A cluster of one.
  explicit cluster_view(const node_identity& self);

  /// Takes `cluster` as it is, with any number of shards. If none has the id of `self`, this node's
  /// place is `otherwise`.
  cluster_view(cluster_description cluster, const node_info& self, node_place otherwise);

  const cluster_description& description() const noexcept { return cluster_; }
  node_place place() const noexcept { return place_; }
  bool in_a_shard() const noexcept { return my_shard_ != &apart_; }

  /// A node that is in none is shown as Valkey shows it: the primary of a shard without slots.
  const shard_description& my_shard() const noexcept { return *my_shard_; }
  const node_description& myself() const noexcept { return *myself_; }

  const shard_description* owner(hash_slot slot) const noexcept;  ///< Null if there is none.
  bool holds(hash_slot slot) const noexcept { return owner(slot) == my_shard_; }
  bool owns(hash_slot slot) const noexcept { return place_ == node_place::primary && holds(slot); }
  std::size_t covered_slots() const noexcept;

  /// The error that sends a client to the owner of `slot`, or says why there is none.
  std::string redirection(hash_slot slot) const;

  /// The encoded reply to CLUSTER SLOTS. `reached_at` is the local address of the client's
  /// connection, which stands in for the host of a lone node that has none.
  std::string slots_reply(bool resp3, std::string_view reached_at) const;

private:
  struct cached_reply {
    std::once_flag made;
    std::string bytes;
  };

  void settle_in(const shard_description& shard, const node_description& node);
  void index_slots();
  std::string encode_slots(bool resp3, std::string_view reached_at) const;

  cluster_description cluster_;
  shard_description apart_;
  node_place place_ = node_place::unknown;
  const shard_description* my_shard_ = &apart_;
  const node_description* myself_ = nullptr;
  std::vector<std::uint32_t> owners_;
  /// In RESP2 and RESP3. Made when first asked for: in a mass failover most views never are.
  mutable std::array<cached_reply, 2> cached_slots_;
};

inline constexpr std::string_view no_view_error =
    "CLUSTERDOWN This node has not read its cluster from etcd yet: see its log";

/// Where a client that reached this node at `reached_at` finds `node`.
inline std::string_view host_of(const node_description& node, std::string_view reached_at) {
  return node.endpoint.host.empty() ? reached_at : node.endpoint.host;
}

}  // namespace slotwise::server
