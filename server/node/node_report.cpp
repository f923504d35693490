// What a node reports of its store and its process.
#include "server/node/node_report.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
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
