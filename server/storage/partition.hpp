// One worker's share of a store: the keys of its slots, its log, its cache and its cleaner.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <slotwise/slot.hpp>

#include "server/disk/queue.hpp"
#include "server/storage/change_feed.hpp"
#include "server/storage/key_info.hpp"
#include "server/storage/stats.hpp"
#include "server/storage/transaction.hpp"
#include "server/storage/working_set.hpp"

namespace slotwise::storage {

class store;
struct partition_parts;

/// Counts a partition's frames since it was loaded.
enum class frame_number : std::uint64_t {};

struct slot_key {
  hash_slot slot;
  std::string_view key;
};

/// Belongs to one thread. Has no clock and never blocks. Destroy its queue first, or else wait
/// until it has `stopped`, since the queue may be using its memory.
class partition {
public:
  static constexpr std::chrono::milliseconds tick_interval{10};

  /// Starts loading the index. `wake` is called from any thread, also while a lock is held, to ask
  /// for a `poll` soon.
  partition(store& whole, std::size_t worker, disk::queue& io, std::function<void()> wake);
  ~partition();

  /// Call it at the end of each turn of the loop, and when the queue's descriptor is readable.
  /// Polls the queue, resumes waiters, and does a short slice of background work. True if it should
  /// be called again without sleeping.
  bool poll();

  /// Call it every `tick_interval`, and then `poll`.
  void tick(std::chrono::steady_clock::time_point now, unix_ms wall_clock);

  /// Starts loading a key's record for a command whose turn has not come, if memory allows. The
  /// waiter is not resumed for it.
  void prefetch(working_set& loaded, hash_slot slot, std::string_view key);

  /// Makes the commands on these keys faster, if they come soon. It has no other effect, and
  /// passes over the keys of other partitions.
  void warm(std::span<const slot_key> keys);

  /// Deletes every key at once; memory and space come back in the background. Needs room like any
  /// write, and so may have to be called `again`.
  [[nodiscard]] outcome flush(working_set& loaded);

  /// The same for this partition's part of some slots.
  [[nodiscard]] outcome flush(working_set& loaded, slot_range slots);

  /// Every later change goes to `feed` as well, those given to `apply` too. Null for none.
  void set_feed(change_feed* feed) noexcept;

  /// Applies another store's change, as a commit would. A malformed one is `unreadable`.
  [[nodiscard]] outcome apply(working_set& loaded, std::optional<hash_slot> slot,
                              std::string_view change);

  /// On `done`, `change` is the next few hundred KiB at most of what the slot holds at this moment,
  /// perhaps nothing, and the cursor has moved. Such changes and the feed's, applied in the order
  /// in which they were made to a slot that began empty, end in an exact copy. Clear `loaded` after
  /// each.
  [[nodiscard]] outcome export_some(working_set& loaded, export_cursor& cursor,
                                    std::string& change);

  /// Expiry is not in the feed. Instead, this partition will take a key to be gone whose
  /// time is before this, even if the clock is set back by up to a minute. It rises with `tick`,
  /// unless expiry is held.
  unix_ms expiry_floor() const noexcept;

  /// For a copy whose clock may be behind its source's: if it takes over, it must not bring back a
  /// key that other copies have deleted.
  void raise_expiry_floor(unix_ms floor) noexcept;

  /// Deletes no key that expires at `floor` or later. A copy gives the lowest `expiry_floor` of its
  /// source's partitions, once it has applied all that came before. Unset: the clock alone decides.
  void limit_expiry(std::optional<unix_ms> floor) noexcept;

  /// Keeps eviction away from slots whose keys another node decides on.
  void set_evictable(slot_range slots, bool evictable);

  /// The last frame that changed `slot`: what a reply about it waits for, if it must be durable.
  frame_number last_change(hash_slot slot) const noexcept;
  frame_number last_frame() const noexcept;

  /// `done` if the frame is durable, `read_only` if it never will be, and otherwise `again`: a sync
  /// is then asked for, and the waiter is resumed when there is another answer.
  [[nodiscard]] outcome make_durable(frame_number frame, working_set& loaded);

  /// While held, expired keys stay absent but are not deleted, and nothing is evicted.
  void hold_expiry(bool held) noexcept;
  void set_cache_bytes(std::uint64_t bytes);  ///< This partition's share.

  /// Refuses further writes, and makes all earlier ones durable. Go on polling until `stopped`, and
  /// then look at `store::failure`. May be called during loading.
  void stop();
  bool stopped() const noexcept;

  slot_usage usage(hash_slot slot) const noexcept;
  partition_stats stats() const noexcept;

  partition_parts& parts() noexcept { return *parts_; }  ///< For the engine.

private:
  std::unique_ptr<partition_parts> parts_;
};

}  // namespace slotwise::storage
