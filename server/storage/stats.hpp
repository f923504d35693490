// What the engine counts.
#pragma once

#include <cstdint>

namespace slotwise::storage {

struct slot_usage {
  std::uint64_t keys = 0;
  std::uint64_t expiring_keys = 0;
  std::uint64_t stored_bytes = 0;  ///< Of its live records and pages, with their overhead.
};

/// Of one partition. Add them up for the store.
struct partition_stats {
  // As of now.
  std::uint64_t keys = 0;
  std::uint64_t expiring_keys = 0;
  std::uint64_t index_bytes = 0;
  std::uint64_t cache_bytes = 0;
  std::uint64_t waiting_writes = 0;  ///< Commands held up by the cleaner or the device.

  // Since the start.
  std::uint64_t cache_hits = 0;    ///< Records found in memory.
  std::uint64_t cache_misses = 0;  ///< Records loaded from a device.
  std::uint64_t expired_keys = 0;
  std::uint64_t evicted_keys = 0;
  std::uint64_t unreadable_records = 0;
  std::uint64_t device_reads = 0;  ///< These five include the cleaner's, and loading.
  std::uint64_t device_read_bytes = 0;
  std::uint64_t device_writes = 0;
  std::uint64_t device_written_bytes = 0;
  std::uint64_t device_syncs = 0;
  /// Keys and values that commands wrote. Write amplification is `device_written_bytes` over this.
  std::uint64_t payload_bytes = 0;
  std::uint64_t relocated_bytes = 0;
  std::uint64_t cleaned_segments = 0;

  partition_stats& operator+=(const partition_stats& other) noexcept;
};

struct space_stats {
  std::uint64_t capacity_bytes = 0;   ///< What the store may take of its devices.
  std::uint64_t allocated_bytes = 0;  ///< What it has taken so far.
  std::uint64_t free_bytes = 0;       ///< Of that, in segments that are ready for writing.
  std::uint64_t live_bytes = 0;       ///< Live records, with their overhead.
  std::uint64_t limit_bytes = 0;      ///< The `live_bytes` at which the store is full.
};

struct loading_progress {
  std::uint64_t done_segments = 0;
  std::uint64_t total_segments = 0;  ///< 0 until they have been counted.
};

}  // namespace slotwise::storage
