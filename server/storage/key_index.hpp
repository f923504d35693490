// Which record is the live one for each of a partition's keys and pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/storage/graveyard.hpp"
#include "server/storage/segment_pool.hpp"
#include "server/storage/slot_index.hpp"

namespace slotwise::storage {

/// Valid until the index changes.
struct indexed_key {
  key_entry* stored = nullptr;
  key_info info;

  explicit operator bool() const noexcept { return stored != nullptr; }
  bool expired(unix_ms now) const noexcept {
    return info.expires_at != never && info.expires_at < now;
  }
};

/// Commits and loading change it in the same way, by applying entries in the order of the log. It
/// keeps the pool's account of what is live in each segment.
class key_index {
public:
  key_index(segment_pool& pool, const segment_format& format, std::size_t worker,
            std::size_t workers);

  bool owns(hash_slot slot) const noexcept { return to_index(slot) % workers_ == worker_; }

  /// The partition's slots are numbered from 0 here. One that has held nothing has no index.
  std::size_t slot_total() const noexcept { return slots_.size(); }
  std::size_t number_of(hash_slot slot) const noexcept { return to_index(slot) / workers_; }
  hash_slot slot_numbered(std::size_t number) const noexcept {
    return static_cast<hash_slot>(number * workers_ + worker_);
  }
  slot_index* at(hash_slot slot) const noexcept { return slots_[number_of(slot)].get(); }

  /// Expired keys too.
  indexed_key find(hash_slot slot, record_id id) const;
  paged_object* find_object(hash_slot slot, object_id object) const;
  page_entry* find_page(hash_slot slot, record_id id) const;

  /// Starts one of the loads that `find` makes. Each needs what the one before fetched.
  void warm(hash_slot slot, record_id id, unsigned link) const noexcept;
  static constexpr unsigned links = 5;

  /// Where the live version of a value or page is, or null.
  location* locate(const entry& what) const;

  bool has_keys_in(const voiding& own_slots) const noexcept;

  std::uint32_t cost_of(const indexed_key& key) const noexcept;

  void apply(const entry& what, segment_id segment);

  /// The cleaner has copied the live version of `what`, which now says where to in `segment`.
  void move(const entry& what, segment_id segment);

  /// Frees the objects that the entries so far have left without a key. Call it after a commit, or
  /// at the very end of loading, since the cleaner may have moved a key's record past its pages.
  void settle();

  /// What all workers have live. The others' part is as of their last `publish`.
  std::uint64_t live_in_store() const noexcept;
  void publish() noexcept;

  graveyard& graves() noexcept { return graves_; }

  /// No key expires earlier, but for those that a sweep is at.
  unix_ms& earliest_expiry() noexcept { return earliest_expiry_; }

  std::uint64_t keys() const noexcept { return keys_; }
  std::uint64_t expiring_keys() const noexcept { return expiring_keys_; }
  std::uint64_t memory_bytes() const noexcept;

private:
  void put_key(const entry& what, location where);
  void put_page(const entry& what, location where);
  void forget_key(hash_slot slot, const indexed_key& key);
  void erase_key(hash_slot slot, const indexed_key& key);
  void drop_slot(hash_slot slot);
  void void_older(hash_slot slot, log_position before);
  slot_index& open(hash_slot slot);
  paged_object& open_object(hash_slot slot, object_id object);
  void charge(slot_index& slot, location where, std::int64_t cost) noexcept;

  segment_pool& pool_;
  const segment_format& format_;
  std::size_t worker_;
  std::size_t workers_;
  std::vector<std::unique_ptr<slot_index>> slots_;
  std::vector<std::pair<hash_slot, object_id>> unsettled_;
  graveyard graves_;
  unix_ms earliest_expiry_ = slot_index::no_expiry_due;
  std::int64_t unpublished_ = 0;
  std::uint64_t keys_ = 0;
  std::uint64_t expiring_keys_ = 0;
};

}  // namespace slotwise::storage
