// What is behind a `partition`.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/storage/admission.hpp"
#include "server/storage/expiry_sweep.hpp"
#include "server/storage/key_index.hpp"
#include "server/storage/key_listener.hpp"
#include "server/storage/log_writer.hpp"
#include "server/storage/record_cache.hpp"
#include "server/storage/record_reader.hpp"
#include "server/storage/write_batch.hpp"

namespace slotwise::storage {

struct partition_parts {
  partition_parts(store_parts& whole, std::size_t number, disk::queue& devices);

  /// The one way in which keys change: appends records for which there is room, and applies them.
  void write(std::span<new_record> records);

  /// Deletes the key that is there now.
  entry tombstone_for(hash_slot slot, const key_entry& key) const noexcept {
    return tombstone(slot, key.id(), store.pool.generation_of(key.where.segment));
  }

  /// Notes that a key is gone or changed, in the log's last frame.
  void apply(const new_record& record);

  /// Deletes all keys in the partition's share of some slots.
  outcome void_slots(holdings& set, voiding slots);

  /// Gives `change` to the feed, and empties it.
  void send_change(std::optional<hash_slot> slot);

  /// Brings what it takes to find `to_warm` into the processor's cache, and empties it.
  void warm() noexcept;

  // These tell the listeners, before the index changes.
  void announce(const key_change& news);
  void announce(const emptied_slots& news);
  void announce_deletions(std::span<const new_record> tombstones, change_cause cause);
  void announce_staged();

  std::uint64_t draw_random() noexcept {
    return scramble(scramble(scramble(store.seed + store.run) + worker) + ++randoms_drawn);
  }

  bool running() const noexcept { return !stopping && !store.failed(); }

  store_parts& store;
  const std::size_t worker;
  disk::queue& queue;
  partition_stats stats;
  device_io io;
  turn_list turns;

  change_feed* feed = nullptr;
  std::string change;
  std::vector<key_listener*> listeners;
  std::bitset<slot_count> kept_from_eviction;

  key_index index;
  record_cache cache;
  log_writer log;
  wait_queue ready;
  wait_queue need_sync;
  record_reader reader;
  admission gate;
  expiry_sweep expiry;

  write_batch batch;                      // The present transaction's.
  std::vector<new_record> to_write;       // Likewise, as it commits.
  std::vector<frame_number> last_change;  // By the index's numbers for slots.
  std::vector<slot_record> to_warm;
  frame_number last_flush{};
  frame_number synced{};  // What was durable when `need_sync` was last gone through.
  std::uint64_t randoms_drawn = 0;
  bool stopping = false;
  bool stopped = false;

  std::vector<task<bool>> tasks;  // Last, since they use all the rest.
};

// The tasks. Each runs until the partition stops or the store fails.
task<bool> load_index(partition_parts& parts);
task<bool> clean_segments(partition_parts& parts);
task<bool> grow_store(partition_parts& parts);

}  // namespace slotwise::storage
