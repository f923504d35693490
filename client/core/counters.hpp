// Statistics that one loop writes and any thread may read.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include <slotwise/stats.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

/// With one writer, an increment needs no locked instruction.
class counter {
public:
  std::uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount = 1) noexcept { set(get() + amount); }
  void subtract(std::uint64_t amount = 1) noexcept { set(get() - amount); }

private:
  std::atomic<std::uint64_t> value_{0};
};

inline constexpr auto latency_bounds = [] {
  using namespace std::chrono_literals;
  return std::to_array<duration>({10us, 25us, 50us, 100us, 250us, 500us, 1ms, 2500us, 5ms, 10ms,
                                  25ms, 50ms, 100ms, 250ms, 500ms, 1s, 2500ms, 5s, 10s});
}();

struct node_counters {
  counter queued;
  counter queued_bytes;
  counter in_flight;
  counter latency_sum_ns;
  std::array<counter, outcome_count> requests;
  std::array<counter, latency_bounds.size() + 1> latency;
  counter connections;
  counter dials;
  std::atomic<node_state> state{node_state::healthy};

  void add_latency(duration time) noexcept {
    std::size_t bucket = 0;
    while (bucket < latency_bounds.size() && time > latency_bounds[bucket]) ++bucket;
    latency[bucket].add();
    latency_sum_ns.add(static_cast<std::uint64_t>(time.count()));
  }
};

struct traffic_counters {
  counter reads;
  counter sent_bytes;
  counter received_bytes;
};

/// One engine's share of the client's statistics.
class engine_counters {
public:
  counter unrouted;
  counter moved;
  counter asked;
  counter retries;
  counter retries_denied;
  counter rerouted_reads;
  counter hedges;
  counter hedges_won;
  counter refreshes_requested;
  counter refreshes;
  counter topology_queries;
  counter messages;
  counter messages_dropped;
  counter interruptions;
  counter topics;
  counter interrupted_topics;
  std::array<traffic_counters, locality_count> traffic;

  /// Names the nodes to report: `nodes` holds the counters of each node of `map`, in its order.
  void list(std::shared_ptr<const topology> map, std::vector<std::shared_ptr<node_counters>> nodes);

  /// The map that was listed last. For any thread.
  std::shared_ptr<const topology> map() const;

  /// Adds these counts to `total`, appending an entry for each node. For any thread.
  void add_to(stats& total) const;

private:
  mutable std::mutex mutex_;
  std::shared_ptr<const topology> map_ = std::make_shared<topology>();
  std::vector<std::shared_ptr<node_counters>> nodes_;
};

/// The counters of all of a client's engines, and the near cache that they share, which has its
/// own.
class stats_registry {
public:
  explicit stats_registry(std::size_t engines, std::size_t cache_bytes = 0);

  engine_counters& engine(std::size_t index) { return engines_.at(index); }
  /// Null if there is none.
  near_cache* cache() const noexcept { return cache_.get(); }
  stats read() const;

private:
  std::vector<engine_counters> engines_;
  std::shared_ptr<near_cache> cache_;
};

}  // namespace slotwise::core
