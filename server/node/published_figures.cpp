// The names and meanings of the store's figures, and of those about etcd.
#include "server/node/published_figures.hpp"

#include <array>

namespace slotwise::server {

std::span<const published_figure<storage::partition_stats>> partition_figures() noexcept {
  using stats = storage::partition_stats;
  static constexpr auto figures = std::to_array<published_figure<stats>>({
      {"keys", "keys", &stats::keys, "Keys in the store."},
      {"expiring_keys", "expiring_keys", &stats::expiring_keys, "Keys with an expiry time."},
      {"index_bytes", "index_bytes", &stats::index_bytes, "Memory that the index takes."},
      {"cache_bytes", "cache_bytes", &stats::cache_bytes, "Memory that cached values take."},
      {"waiting_writes", "waiting_writes", &stats::waiting_writes,
       "Commands held up by the cleaner or the device."},
      {"cache_hits", "cache_hits_total", &stats::cache_hits, "Records found in memory."},
      {"cache_misses", "cache_misses_total", &stats::cache_misses, "Records loaded from a device."},
      {"expired_keys", "expired_keys_total", &stats::expired_keys, "Keys deleted on expiry."},
      {"evicted_keys", "evicted_keys_total", &stats::evicted_keys, "Keys deleted to make room."},
      {"unreadable_records", "unreadable_records_total", &stats::unreadable_records,
       "Records that were damaged, or that a device would not give."},
      {"device_reads", "device_reads_total", &stats::device_reads, "Reads from the devices."},
      {"device_read_bytes", "device_read_bytes_total", &stats::device_read_bytes,
       "Bytes read from the devices."},
      {"device_writes", "device_writes_total", &stats::device_writes, "Writes to the devices."},
      {"device_written_bytes", "device_written_bytes_total", &stats::device_written_bytes,
       "Bytes written to the devices."},
      {"device_syncs", "device_syncs_total", &stats::device_syncs, "Syncs of the devices."},
      {"payload_bytes", "payload_bytes_total", &stats::payload_bytes,
       "Bytes of keys and values that commands wrote."},
      {"relocated_bytes", "relocated_bytes_total", &stats::relocated_bytes,
       "Bytes that the cleaner copied."},
      {"cleaned_segments", "cleaned_segments_total", &stats::cleaned_segments,
       "Segments that the cleaner freed."},
  });
  static_assert(sizeof(stats) == figures.size() * sizeof(std::uint64_t), "a field is unpublished");
  return figures;
}

std::span<const published_figure<storage::space_stats>> space_figures() noexcept {
  using stats = storage::space_stats;
  static constexpr auto figures = std::to_array<published_figure<stats>>({
      {"capacity_bytes", "store_capacity_bytes", &stats::capacity_bytes,
       "What the store may take of its devices."},
      {"allocated_bytes", "store_allocated_bytes", &stats::allocated_bytes,
       "What the store has taken so far."},
      {"free_bytes", "store_free_bytes", &stats::free_bytes,
       "Allocated space that is ready for writing."},
      {"live_bytes", "store_live_bytes", &stats::live_bytes, "Live records, with their overhead."},
      {"limit_bytes", "store_limit_bytes", &stats::limit_bytes,
       "The live bytes at which the store is full."},
  });
  static_assert(sizeof(stats) == figures.size() * sizeof(std::uint64_t), "a field is unpublished");
  return figures;
}

std::span<const published_figure<meta_stats>> meta_figures() noexcept {
  using stats = meta_stats;
  static constexpr auto figures = std::to_array<published_figure<stats>>({
      {"meta_reachable", "meta_reachable", &stats::reachable,
       "1 if etcd answers, and has a leader."},
      {"meta_lease_held", "meta_lease_held", &stats::lease_held,
       "1 while the node's lease is fresh."},
      {"meta_controller", "meta_controller", &stats::controller, "1 if it runs the controller."},
      {"meta_revision", "meta_revision", &stats::revision,
       "The last revision of etcd that it has seen."},
      {"meta_shard_term", "meta_shard_term", &stats::term,
       "Rises each time that its shard is given a primary."},
      {"failovers_under_way", "failovers_under_way", &stats::failovers_under_way,
       "Shards of the whole cluster that are waiting for a new primary."},
      {"promotions", "promotions_total", &stats::promotions,
       "Times that it took over from another primary."},
      {"demotions", "demotions_total", &stats::demotions,
       "Times that another primary took over from it."},
      {"meta_leases_lost", "meta_leases_lost_total", &stats::leases_lost,
       "Leases that etcd ended."},
      {"meta_failed_requests", "meta_failed_requests_total", &stats::failed_requests,
       "Requests that no member of etcd served."},
      {"meta_endpoint_changes", "meta_endpoint_changes_total", &stats::endpoint_changes,
       "Times that it turned to another member of etcd."},
  });
  return figures;
}

}  // namespace slotwise::server
