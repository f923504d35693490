// What a node reports of its store and its process.
#include "server/node/node_report.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "server/storage/partition.hpp"

namespace slotwise::server {

void node_report::add(const node_state& node, const worker_view& worker) {
  traffic += worker.counters;
  tracked += worker.tracked.held();
  const storage::store* store = node.store();
  if (worker.data == nullptr || store == nullptr) return;
  data += worker.data->stats();
  unowned_keys += foreign_keys(node, worker);
}

std::uint64_t foreign_keys(const node_state& node, const worker_view& worker) {
  if (node.cluster.holds_all()) return 0;
  std::uint64_t keys = 0;
  const std::size_t workers = node.store()->workers();
  for (std::size_t index = worker.index; index < slot_count; index += workers) {
    const auto slot = static_cast<hash_slot>(index);
    if (!node.cluster.holds(slot)) keys += worker.data->usage(slot).keys;
  }
  return keys;
}

bool takes_writes(const node_state& node, std::chrono::steady_clock::time_point now) {
  return node.cluster.place() == node_place::primary && node.phase() == node_phase::serving &&
         node.replication.gate().leading() && node.fence.open_at(now);
}

double node_report::write_amplification() const noexcept {
  if (data.payload_bytes == 0) return 0;
  return static_cast<double>(data.device_written_bytes) / static_cast<double>(data.payload_bytes);
}

std::span<const storage_figure<storage::partition_stats>> partition_figures() noexcept {
  using stats = storage::partition_stats;
  static constexpr auto figures = std::to_array<storage_figure<stats>>({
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

std::span<const storage_figure<storage::space_stats>> space_figures() noexcept {
  using stats = storage::space_stats;
  static constexpr auto figures = std::to_array<storage_figure<stats>>({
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

storage::space_stats space_of(const node_state& node) {
  const storage::store* store = node.store();
  return store != nullptr ? store->space() : storage::space_stats{};
}

double loaded_share(const node_state& node) noexcept {
  const storage::store* store = node.store();
  if (store == nullptr) return 0;
  if (store->loaded()) return 1;
  const storage::loading_progress progress = store->progress();
  if (progress.total_segments == 0) return 0;
  return static_cast<double>(progress.done_segments) / static_cast<double>(progress.total_segments);
}

process_usage process_usage::now() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  const auto resident = resident_pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));

  rusage used{};
  ::getrusage(RUSAGE_SELF, &used);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {resident, std::max(resident, static_cast<std::uint64_t>(used.ru_maxrss) * 1024),
          seconds(used.ru_utime), seconds(used.ru_stime)};
}

}  // namespace slotwise::server
