// The nodes that the client knows, and which of them hold each slot.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/copy_choice.hpp"
#include "core/node.hpp"
#include "core/slot_gates.hpp"
#include "core/slot_history.hpp"

namespace slotwise::core {

/// Holds the last snapshot, and the corrections that redirects have made to it since.
class routing_table final : private alarm {
public:
  routing_table(context& shared, node_host& host, slot_gates& gates);
  ~routing_table();

  /// Empty if the slot has no known owner.
  copy_list copies(hash_slot slot) const noexcept {
    const std::uint16_t index = owners_[to_index(slot)];
    return index == unowned ? copy_list() : copy_list(shards_[index]);
  }

  void prefetch(hash_slot slot) const noexcept { __builtin_prefetch(&owners_[to_index(slot)]); }

  bool empty() const noexcept { return shards_.empty(); }
  const std::shared_ptr<const topology>& snapshot() const noexcept { return snapshot_; }
  /// The nodes of the snapshot.
  const std::vector<node*>& members() const noexcept { return members_; }
  /// Those, and the ones that have left it or that only a redirect has named.
  std::vector<node*> all_nodes() const;
  /// Those that own a slot, redirects considered.
  std::vector<node*> primaries() const;
  /// For commands without keys: the same primary for as long as it is healthy.
  node* any_primary() const noexcept;
  node* find(const address& endpoint) const;

  /// The node that a redirect names, which is added if it is new. Null if too many are.
  node* find_or_add(const address& endpoint);
  /// Follows a MOVED from `sender`.
  void patch(hash_slot slot, node& owner, const node& sender);

  struct reconciled {
    std::shared_ptr<const topology> map;
    bool doubtful = false;  ///< The offer had gaps, or was not believed in full.
  };
  /// What to make of a map that a node offers: gaps keep their known owners, recent moves stand
  /// until a second map disputes them, and zones are filled in.
  reconciled reconcile(const topology& offered);

  /// Routes by `map` from now on.
  void adopt(std::shared_ptr<const topology> map);
  /// Renews the snapshot with the zones that nodes have told since.
  void update_zones();

  /// Closes every connection. Every call must have been withdrawn.
  void shut_down();

private:
  static constexpr std::uint16_t unowned = UINT16_MAX;

  struct entry {
    std::unique_ptr<node> server;
    bool routed = false;      // It is in shards_.
    time_point wanted_until;  // If it is not: how long redirects make it worth its connection.
    // Since the last map, it has sent a slot of its own to this node, which led no shard.
    std::optional<address> successor;
  };

  void ring() override;
  entry& entry_for(const address& endpoint);
  node& enlist(const node_info& info, node_role role);
  void reassign(hash_slot slot, const node* from);
  std::vector<shard> with_zones(std::vector<shard> shards) const;
  void list_counters();

  context& context_;
  node_host& host_;
  slot_gates& gates_;
  std::vector<std::uint16_t> owners_ = std::vector<std::uint16_t>(slot_count, unowned);
  std::vector<std::vector<node*>> shards_;
  std::vector<node*> members_;
  std::map<address, entry> nodes_;
  std::shared_ptr<const topology> snapshot_ = std::make_shared<topology>();
  slot_history history_;
  bool patched_ = false;
};

}  // namespace slotwise::core
