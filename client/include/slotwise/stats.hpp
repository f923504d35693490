// The client's counters, as plain values. slotwise/prometheus.hpp publishes them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/route.hpp>

namespace slotwise {

namespace core {
class stats_registry;
}

namespace detail {
struct access;
}

/// How a call ended.
enum class outcome : std::uint8_t {
  ok,
  server_error,  ///< The server answered with an error.
  timeout,
  refused,    ///< The bulkhead or the breaker turned it away.
  failed,     ///< Its connection was lost, or it found no node to take it.
  cancelled,  ///< By the caller, or by closing the client.
};
inline constexpr std::size_t outcome_count = 6;

/// Where a node lies, seen from the client. `unknown` if either's zone is.
enum class locality : std::uint8_t { local, cross_zone, unknown };
inline constexpr std::size_t locality_count = 3;

std::string_view to_string(outcome ending) noexcept;
std::string_view to_string(locality place) noexcept;

struct latency_histogram {
  /// The buckets' upper bounds, rising, and valid for ever. Another release may have others.
  static std::span<const std::chrono::nanoseconds> bounds() noexcept;

  /// Per bucket, not cumulative: one for each bound, and one for what lies beyond the last.
  std::vector<std::uint64_t> counts;
  std::chrono::nanoseconds sum{};
};

struct node_stats {
  address node;
  std::size_t shard = 0;  ///< Its index in `topology::shards()`.
  std::string zone;
  node_role role = node_role::primary;
  node_state state = node_state::healthy;

  std::array<std::uint64_t, outcome_count> requests{};  ///< Those that ended here, by outcome.
  latency_histogram latency;  ///< From start to end of those that were answered or timed out.
  std::uint64_t dials = 0;

  std::uint64_t connections = 0;
  std::uint64_t in_flight = 0;  ///< Sent and unanswered, timed out or not.
  std::uint64_t queued = 0;
  std::uint64_t queued_bytes = 0;

  std::uint64_t count(outcome ending) const {
    return requests.at(static_cast<std::size_t>(ending));
  }
};

struct traffic_stats {
  std::uint64_t reads = 0;  ///< Read commands sent, hedges and retries included.
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_bytes = 0;
};

struct cache_stats {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t joined = 0;         ///< Misses that shared another's request.
  std::uint64_t invalidations = 0;  ///< Entries removed because their key changed.
  std::uint64_t evictions = 0;      ///< Entries removed for lack of room.
  /// Replies that were not kept: they were too large, or overtaken by a change.
  std::uint64_t discarded_fills = 0;

  /// These two include entries that have expired or become void, until they are read or evicted.
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

struct pubsub_stats {
  std::uint64_t messages = 0;       ///< Heard from servers, for however many subscribers.
  std::uint64_t dropped = 0;        ///< By subscribers' full queues.
  std::uint64_t interruptions = 0;  ///< Notices of `message_kind::interrupted`.

  std::uint64_t topics = 0;
  std::uint64_t interrupted_topics = 0;  ///< Lost, and not yet subscribed again.
};

/// Counts since the client was made. Each is exact, but they are not read at one instant.
struct stats {
  std::vector<node_stats> nodes;  ///< Those of the present topology, in order of address.

  std::uint64_t unrouted = 0;  ///< Calls that failed before any node was chosen.
  std::uint64_t moved = 0;
  std::uint64_t asked = 0;  ///< ASK redirects.
  std::uint64_t retries = 0;
  std::uint64_t retries_denied = 0;  ///< For lack of budget.
  std::uint64_t rerouted_reads = 0;  ///< Taken from a suspect node to another copy.
  std::uint64_t hedges = 0;
  std::uint64_t hedges_won = 0;
  std::uint64_t refreshes_requested = 0;
  std::uint64_t refreshes = 0;         ///< Made; requests are coalesced.
  std::uint64_t topology_queries = 0;  ///< A refresh makes more than one if a node fails it.
  std::array<traffic_stats, locality_count> traffic{};
  cache_stats cache;
  pubsub_stats pubsub;

  const traffic_stats& traffic_to(locality place) const {
    return traffic.at(static_cast<std::size_t>(place));
  }
};

/// A handle on a client's counters. Usable from any thread, never waits for the client's loop, and
/// may outlive the client.
class stats_source {
public:
  stats read() const;

private:
  friend struct detail::access;

  explicit stats_source(std::shared_ptr<const core::stats_registry> registry) noexcept
      : registry_(std::move(registry)) {}

  std::shared_ptr<const core::stats_registry> registry_;
};

}  // namespace slotwise
