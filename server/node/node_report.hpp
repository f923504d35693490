// The workers' counters added up, for INFO and the metrics.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "server/messages/tracked_keys.hpp"
#include "server/node/node_state.hpp"
#include "server/node/worker_counters.hpp"
#include "server/node/worker_view.hpp"
#include "server/storage/stats.hpp"

namespace slotwise::server {

struct node_report {
  traffic_counters traffic;
  storage::partition_stats data;
  std::uint64_t unowned_keys = 0;  ///< In slots that are not its shard's.
  messages::tracked_keys::figures tracked;

  /// On that worker's thread.
  void add(const node_state& node, const worker_view& worker);

  /// Bytes written to the devices for each byte of keys and values, or 0 before the first.
  double write_amplification() const noexcept;
};

/// The worker's keys in slots that are not its shard's. On its thread, once it has a partition.
std::uint64_t foreign_keys(const node_state& node, const worker_view& worker);

/// Pauses aside.
bool takes_writes(const node_state& node, std::chrono::steady_clock::time_point now);

inline constexpr std::array<std::string_view, 4> move_state_names = {"copying", "caught_up",
                                                                     "handed_over", "failed"};

inline std::string_view name_of(replication::move_state state) {
  return move_state_names.at(static_cast<std::size_t>(state));
}

/// All zero until the store is open.
storage::space_stats space_of(const node_state& node);

/// From 0 to 1.
double loaded_share(const node_state& node) noexcept;

struct process_usage {
  std::uint64_t resident_bytes = 0;
  std::uint64_t peak_resident_bytes = 0;
  double user_seconds = 0;
  double system_seconds = 0;

  static process_usage now();
};

}  // namespace slotwise::server
