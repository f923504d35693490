// Many clients of a cluster of 2,000 nodes, as much of it fails at once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/model/layout.hpp"
#include "sim/model/world.hpp"

namespace slotwise::sim {

inline constexpr cluster_shape large_cluster{.shards = 1000, .copies = 2};

enum class outage : std::uint8_t {
  primaries,  ///< 499 of them crash, and refuse connections.
  zone,       ///< A third of all nodes vanish without a word.
};

/// Counted from the outage on.
struct fleet_report {
  std::size_t most_queries_in_a_second = 0;  ///< To any one node.
  std::uint64_t surviving_calls = 0;         ///< To the shards whose primary stayed up.
  std::uint64_t surviving_calls_failed = 0;
  std::uint64_t other_calls_failed = 0;
  /// From the promotions until every client is served by all of its shards, if within a minute.
  std::optional<duration> converged_after;
};

/// Each client calls 20 shards once a second. Replicas are promoted 15 s after the outage.
fleet_report run_fleet(std::size_t clients, outage what);

/// The most of `times`, which are in order, that lie within one `window` from `since` on.
std::size_t most_within(const std::vector<time_point>& times, duration window, time_point since);

}  // namespace slotwise::sim
