// What is behind a `store`.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "server/storage/layout.hpp"
#include "server/storage/note.hpp"
#include "server/storage/segment_pool.hpp"
#include "server/storage/store.hpp"

namespace slotwise::storage {

inline std::string too_full_to_share(std::size_t workers, std::size_t had) {
  return "the store is too full to be shared among " + std::to_string(workers) +
         " workers: raise --capacity, or keep --workers " + std::to_string(had);
}

struct store_parts {
  store_parts(store_options given, store_layout found, std::uint64_t random)
      : options(std::move(given)),
        layout(std::move(found)),
        run(layout.devices.front().label.run),
        seed(random),
        pool(layout, options.workers, run) {}

  /// After a failed write or sync, nothing can tell what the devices hold, so this is for good.
  void fail(std::string why) {
    const std::scoped_lock guard(failure_lock);
    if (failed()) return;
    failure = std::move(why);
    options.warn(failure);
    has_failed = true;
  }
  bool failed() const noexcept { return has_failed.load(std::memory_order_relaxed); }

  const store_options options;
  store_layout layout;
  const std::uint32_t run;
  const std::uint64_t seed;
  segment_pool pool;

  std::string id;
  std::mutex note_lock;
  stored_note note;
  std::atomic<std::size_t> loaded_workers = 0;
  std::atomic<std::size_t> stopped_workers = 0;
  std::atomic<std::uint64_t> loaded_segments = 0;
  std::uint64_t segments_to_load = 0;
  std::size_t earlier_workers = 0;  ///< How many there were when the newest segment was written.

  std::mutex failure_lock;
  std::string failure;
  std::atomic<bool> has_failed = false;
};

}  // namespace slotwise::storage
