// This node's place in its cluster, as it changes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <slotwise/slot.hpp>

#include "server/cluster/cluster_view.hpp"

namespace slotwise::server {

struct reload_history {
  std::uint64_t accepted = 0;
  std::uint64_t refused = 0;
  bool last_refused = false;
};

/// Safe to read from any thread. Changes come one at a time.
class membership {
public:
  /// With no `file`, a lone node; or, if its cluster will be `published`, one that owns nothing
  /// until then. Throws `topology_error`.
  membership(node_identity self, std::string file, bool published = false);

  // One load each.

  /// This node is the slot's primary.
  bool owns(hash_slot slot) const noexcept { return tie_to(slot) == tie::owned; }
  /// The slot is its shard's.
  bool holds(hash_slot slot) const noexcept { return tie_to(slot) != tie::none; }
  bool holds_all() const noexcept { return holds_all_; }
  node_place place() const noexcept { return place_; }
  std::uint64_t views() const noexcept { return views_; }  ///< Rises after each change.

  /// Takes a lock.
  std::shared_ptr<const cluster_view> view() const;
  node_info self() const;

  /// Without a file, a node that was given no id takes its store's, which outlives a change of
  /// address.
  void adopt_store_id(const std::string& id);
  /// False until then, and the id in its view is not to be told.
  bool named() const noexcept { return named_; }

  /// Reads the file again. Throws `topology_error`, and then keeps its view.
  void reload();
  reload_history reloads() const;

  /// Shows these nodes of its shard, by their ids, in this health: a file says nothing of that.
  void show_health(const std::map<std::string, node_health>& by_id);

  /// `cluster` need not list this node, nor any shard.
  void publish(cluster_description cluster);

private:
  enum class tie : std::uint8_t { none, copied, owned };

  tie tie_to(hash_slot slot) const noexcept {
    return ties_[to_index(slot)].load(std::memory_order_acquire);
  }
  std::shared_ptr<const cluster_view> view_without_file() const;
  void show(std::shared_ptr<const cluster_view> next);

  node_identity self_;
  const std::string file_;
  const bool published_;
  std::atomic<bool> named_{!file_.empty() || !self_.id.empty()};
  std::array<std::atomic<tie>, slot_count> ties_{};
  std::atomic<bool> holds_all_{false};
  std::atomic<node_place> place_{node_place::unknown};
  std::atomic<std::uint64_t> views_{0};
  mutable std::mutex mutex_;
  std::shared_ptr<const cluster_view> view_;
  reload_history reloads_;
};

}  // namespace slotwise::server
