// A cluster at one moment, as one of its nodes sees it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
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

/// Immutable.
class cluster_view {
public:
  /// Finds `self` in `cluster`, which is `completed`. Throws `topology_error` if it is not
  /// there, or if this server cannot play its part.
  cluster_view(cluster_description cluster, const node_identity& self);

  /// A cluster of one.
  explicit cluster_view(const node_identity& self);

  const cluster_description& description() const noexcept { return cluster_; }
  const shard_description& my_shard() const noexcept { return cluster_.shards[my_shard_]; }
  const node_description& myself() const noexcept { return my_shard().primary(); }

  const shard_description* owner(hash_slot slot) const noexcept;  ///< Null if there is none.
  bool owns(hash_slot slot) const noexcept { return owners_[to_index(slot)] == my_shard_; }
  std::size_t covered_slots() const noexcept;

  /// The error that sends a client to the owner of `slot`.
  std::string redirection(hash_slot slot) const;

  /// The encoded reply to CLUSTER SLOTS. `reached_at` is the local address of the client's
  /// connection, which stands in for the host of a lone node that has none.
  std::string slots_reply(bool resp3, std::string_view reached_at) const;

private:
  void index_slots();
  std::string encode_slots(bool resp3, std::string_view reached_at) const;

  cluster_description cluster_;
  std::size_t my_shard_ = 0;
  std::vector<std::uint32_t> owners_;
  std::array<std::string, 2> cached_slots_;  ///< In RESP2 and RESP3.
};

/// Where a client that reached this node at `reached_at` finds `node`.
inline std::string_view host_of(const node_description& node, std::string_view reached_at) {
  return node.endpoint.host.empty() ? reached_at : node.endpoint.host;
}

}  // namespace slotwise::server
