// Reading the counters, and summing them over a client's engines.
#include "core/counters.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/near_cache.hpp"

namespace slotwise {
namespace core {
namespace {

node_stats read_node(const node_info& info, std::size_t shard, node_role role,
                     const node_counters& from) {
  node_stats node{.node = info.endpoint, .shard = shard, .zone = info.zone, .role = role};
  node.state = from.state.load(std::memory_order_relaxed);
  std::ranges::transform(from.requests, node.requests.begin(), &counter::get);
  node.latency.counts.resize(from.latency.size());
  std::ranges::transform(from.latency, node.latency.counts.begin(), &counter::get);
  node.latency.sum = duration(from.latency_sum_ns.get());
  node.dials = from.dials.get();
  node.connections = from.connections.get();
  node.in_flight = from.in_flight.get();
  node.queued = from.queued.get();
  node.queued_bytes = from.queued_bytes.get();
  return node;
}

void merge(node_stats& into, const node_stats& from) {
  into.state = std::max(into.state, from.state);
  if (into.zone.empty()) into.zone = from.zone;
  std::ranges::transform(into.requests, from.requests, into.requests.begin(), std::plus());
  auto& counts = into.latency.counts;
  std::ranges::transform(counts, from.latency.counts, counts.begin(), std::plus());
  into.latency.sum += from.latency.sum;
  into.dials += from.dials;
  into.connections += from.connections;
  into.in_flight += from.in_flight;
  into.queued += from.queued;
  into.queued_bytes += from.queued_bytes;
}

}  // namespace

void engine_counters::list(std::shared_ptr<const topology> map,
                           std::vector<std::shared_ptr<node_counters>> nodes) {
  const std::lock_guard lock(mutex_);
  map_.swap(map);
  nodes_.swap(nodes);
}

std::shared_ptr<const topology> engine_counters::map() const {
  const std::lock_guard lock(mutex_);
  return map_;
}

void engine_counters::add_to(stats& total) const {
  total.unrouted += unrouted.get();
  total.moved += moved.get();
  total.asked += asked.get();
  total.retries += retries.get();
  total.retries_denied += retries_denied.get();
  total.rerouted_reads += rerouted_reads.get();
  total.hedges += hedges.get();
  total.hedges_won += hedges_won.get();
  total.refreshes_requested += refreshes_requested.get();
  total.refreshes += refreshes.get();
  total.topology_queries += topology_queries.get();
  total.pubsub.messages += messages.get();
  total.pubsub.dropped += messages_dropped.get();
  total.pubsub.interruptions += interruptions.get();
  total.pubsub.topics += topics.get();
  total.pubsub.interrupted_topics += interrupted_topics.get();
  for (std::size_t place = 0; place < locality_count; ++place) {
    total.traffic[place].reads += traffic[place].reads.get();
    total.traffic[place].sent_bytes += traffic[place].sent_bytes.get();
    total.traffic[place].received_bytes += traffic[place].received_bytes.get();
  }

  std::unique_lock lock(mutex_);
  const auto listed_map = map_;
  const auto listed_nodes = nodes_;
  lock.unlock();

  // A node can briefly be in two shards at once, and must not be counted twice.
  const std::size_t first = total.nodes.size();
  auto next = listed_nodes.begin();
  for (std::size_t number = 0; const shard& each : listed_map->shards()) {
    total.nodes.push_back(read_node(each.primary, number, node_role::primary, **next++));
    for (const node_info& replica : each.replicas) {
      total.nodes.push_back(read_node(replica, number, node_role::replica, **next++));
    }
    ++number;
  }
  const auto ours = std::ranges::subrange(
      std::next(total.nodes.begin(), static_cast<std::ptrdiff_t>(first)), total.nodes.end());
  std::ranges::sort(ours, {},
                    [](const node_stats& each) { return std::tie(each.node, each.role); });
  total.nodes.erase(std::ranges::unique(ours, {}, &node_stats::node).begin(), total.nodes.end());
}

stats_registry::stats_registry(std::size_t engines, std::size_t cache_bytes)
    : engines_(engines),
      cache_(cache_bytes > 0 ? std::make_shared<near_cache>(cache_bytes) : nullptr) {}

stats stats_registry::read() const {
  stats total;
  if (cache_) total.cache = cache_->read_stats();
  for (const engine_counters& each : engines_) each.add_to(total);

  auto per_engine = std::exchange(total.nodes, {});
  std::ranges::sort(per_engine, {}, &node_stats::node);
  for (node_stats& each : per_engine) {
    if (!total.nodes.empty() && total.nodes.back().node == each.node) {
      merge(total.nodes.back(), each);
    } else {
      total.nodes.push_back(std::move(each));
    }
  }
  return total;
}

}  // namespace core

std::span<const std::chrono::nanoseconds> latency_histogram::bounds() noexcept {
  return core::latency_bounds;
}

stats stats_source::read() const { return registry_->read(); }

}  // namespace slotwise
