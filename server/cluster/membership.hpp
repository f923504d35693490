// This node's place in its cluster, as it changes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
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

/// Safe to use from any thread.
class membership {
public:
  /// With no `file`, a lone node. Throws `topology_error`.
  membership(node_identity self, std::string file);

  /// One relaxed load.
  bool owns(hash_slot slot) const noexcept {
    return owned_[to_index(slot)].load(std::memory_order_relaxed);
  }

  /// The error for a slot that the node does not own: MOVED, or CLUSTERDOWN. Takes a lock.
  std::string redirection(hash_slot slot) const { return view()->redirection(slot); }

  /// Takes a lock.
  std::shared_ptr<const cluster_view> view() const;

  /// A lone node that was given no id takes its store's, which outlives a change of address.
  void adopt_store_id(const std::string& id);

  /// Reads the file again; one call at a time. Throws `topology_error`, and then keeps its view.
  void reload();
  reload_history reloads() const;

private:
  void publish(std::shared_ptr<const cluster_view> next);

  const node_identity self_;
  const std::string file_;
  std::array<std::atomic<bool>, slot_count> owned_{};
  mutable std::mutex mutex_;
  std::shared_ptr<const cluster_view> view_;
  reload_history reloads_;
};

}  // namespace slotwise::server
