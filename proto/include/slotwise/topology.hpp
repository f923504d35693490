// A cluster's shape at one moment: shards, their slots, and the nodes that hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/address.hpp>
#include <slotwise/slot.hpp>

namespace slotwise {

/// The name that a cluster gave a node, which outlives the node's address. Empty if unknown.
struct node_id {
  std::string text;

  bool empty() const noexcept { return text.empty(); }
  bool operator==(const node_id&) const = default;
};

enum class node_role : std::uint8_t { primary, replica };

struct node_info {
  node_id id;
  address endpoint;      ///< As the cluster announces it.
  std::string hostname;  ///< The announced host name, if any.
  std::string zone;      ///< Empty if unknown.

  bool operator==(const node_info&) const = default;
};

/// A primary, its replicas, and the slots that they hold.
struct shard {
  node_info primary;
  std::vector<node_info> replicas;
  std::vector<slot_range> slots;

  bool operator==(const shard&) const = default;
};

namespace proto {

struct topology_factory;

/// Gives keys their slots, among servers that have no slots of their own.
class key_placement {
public:
  virtual hash_slot slot_of(std::string_view key) const = 0;

protected:
  ~key_placement() = default;
};

}  // namespace proto

/// Immutable, and so safe to share between threads.
class topology {
public:
  /// No shards: what a client knows before it has connected.
  topology() = default;

  /// Of a cluster. Where shards claim the same slot, the later one gets it, and shards with the
  /// same primary are merged into the first. Shards are then put in order of their first slot and
  /// replicas in order of address, and shards without slots are dropped, so that two descriptions
  /// of one cluster compare equal.
  explicit topology(std::vector<shard> shards);

  const std::vector<shard>& shards() const noexcept { return shards_; }

  /// `slotwise::slot_of(key)`, except on independent servers.
  hash_slot slot_of(text_view key) const {
    return placement_ ? placement_->slot_of(key) : slotwise::slot_of(key);
  }

  /// Whether one command may have keys in both slots.
  bool together(hash_slot a, hash_slot b) const noexcept {
    return clustered_ ? a == b : owner(a) == owner(b);
  }

  /// The shard that holds `slot`, an element of shards(), or null.
  const shard* owner(hash_slot slot) const noexcept;

  /// False for a standalone server, which appears as one shard with every slot, and for
  /// independent ones.
  bool clustered() const noexcept { return clustered_; }
  /// Whether the shards are servers that know nothing of each other: `sharding=ketama`.
  bool independent() const noexcept { return placement_ != nullptr; }

  std::size_t covered_slots() const noexcept { return covered_slots_; }
  std::size_t node_count() const noexcept;

  bool operator==(const topology& other) const {
    return clustered_ == other.clustered_ && shards_ == other.shards_;
  }

private:
  friend struct proto::topology_factory;

  std::vector<shard> shards_;
  std::vector<std::uint16_t> owners_;
  std::shared_ptr<const proto::key_placement> placement_;
  std::size_t covered_slots_ = 0;
  bool clustered_ = true;
};

}  // namespace slotwise
