// What is behind a `working_set`, and the queues in which one waits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "server/storage/partition.hpp"
#include "server/storage/record_cache.hpp"
#include "server/storage/record_list.hpp"
#include "server/storage/segment_pool.hpp"

namespace slotwise::storage {

class device_read;
class wait_queue;

/// One record that a command missed. It is good only while the index has the record at that place
/// in that generation of the segment, and so a read that a write has overtaken changes nothing.
struct pin {
  enum class phase : std::uint8_t { loading, loaded, damaged, failed, outdated };

  record_id of;
  location where;
  generation written = generation::none;
  std::uint32_t body_bytes = 0;
  phase state = phase::loading;
  bool worth_caching = false;  ///< The present attempt has read it.
  loaded_body::pointer body;

  record_id id() const noexcept { return of; }
};

/// What a commit would do to the store's space.
struct space_request {
  claimant who = claimant::write;
  std::uint32_t segments = 0;
  std::uint64_t added_bytes = 0;
  std::uint64_t replaced_bytes = 0;
  bool adds_keys = false;
};

struct holdings {
  holdings(partition_parts& of, waiter& to_resume) noexcept : parts(of), owner(to_resume) {}
  holdings(const holdings&) = delete;
  holdings& operator=(const holdings&) = delete;
  ~holdings() { clear(); }

  void clear() noexcept;
  void leave_queue() noexcept;

  partition_parts& parts;
  waiter& owner;
  std::optional<std::uint64_t> seed;
  hash_slot slot{};  ///< Where it last looked, as a hint.

  // The reader's.
  record_list<pin> pins;
  std::size_t admitted = 0;  ///< Pins before this count against the reader's memory,
  std::size_t started = 0;   ///< and those before this have gone to a device.
  std::uint64_t body_bytes = 0;
  std::uint64_t charged_bytes = 0;
  std::uint64_t uncharged_bytes = 0;
  std::vector<device_read*> reads;
  bool awaits_reads = false;
  unsigned loads = 0;  ///< Attempts that have missed.

  // What it waits for in a queue.
  space_request request;
  bool has_turn = false;  ///< It was let out of the queue for room, and need not join it again.
  frame_number awaited{};

  wait_queue* queue = nullptr;
  holdings* previous = nullptr;
  holdings* next = nullptr;
};

/// First in, first out. A working set is in at most one, and leaves it when it is cleared.
class wait_queue {
public:
  bool empty() const noexcept { return first_ == nullptr; }
  std::size_t size() const noexcept { return size_; }
  holdings& front() const noexcept { return *first_; }

  void push(holdings& set) noexcept {
    set.leave_queue();
    set.queue = this;
    set.previous = last_;
    set.next = nullptr;
    (last_ != nullptr ? last_->next : first_) = &set;
    last_ = &set;
    ++size_;
  }

  holdings& pop() noexcept {
    holdings& set = *first_;
    remove(set);
    return set;
  }

  void remove(holdings& set) noexcept {
    (set.previous != nullptr ? set.previous->next : first_) = set.next;
    (set.next != nullptr ? set.next->previous : last_) = set.previous;
    set.queue = nullptr;
    --size_;
  }

private:
  holdings* first_ = nullptr;
  holdings* last_ = nullptr;
  std::size_t size_ = 0;
};

inline void holdings::leave_queue() noexcept {
  if (queue != nullptr) queue->remove(*this);
}

}  // namespace slotwise::storage
