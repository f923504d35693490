// What replication allows the request path to do.
#pragma once

#include <array>
#include <atomic>

#include <slotwise/slot.hpp>

namespace slotwise::replication {

/// Each question is a load or two. Ask at every attempt at a command: after a change the
/// service visits each worker, and then counts on no command getting past.
class gate {
public:
  struct state {
    bool leading = false;
    bool replica_reads = false;
    bool writes_paused = false;
    bool slots_paused = false;
    bool handing_over = false;

    bool operator==(const state&) const = default;
  };

  explicit gate(state first) noexcept { set(first); }

  /// It leads, and nothing is paused: there is no need to ask more about a command on a slot.
  bool open() const noexcept {
    return (bits_.load(std::memory_order_acquire) & ~handing_over_bit) == leading_bit;
  }

  /// Only a leader may write. False for a moment after the order, until its term is durable.
  bool leading() const noexcept { return has(leading_bit); }

  /// It does not lead, but its copy is whole and fresh enough to be read.
  bool serves_replica_reads() const noexcept { return has(replica_reads_bit); }

  bool writes_paused() const noexcept { return has(writes_paused_bit); }

  bool slots_paused() const noexcept { return has(slots_paused_bit); }

  /// Commands on the slot wait, reads too.
  bool paused(hash_slot slot) const noexcept {
    return has(slots_paused_bit) && paused_[to_index(slot)].load(std::memory_order_acquire);
  }

  /// Some slots are about to leave or arrive, so FLUSHALL waits, on each worker.
  bool handing_over() const noexcept { return has(slots_paused_bit | handing_over_bit); }

  // For the service.

  void set(state next) noexcept {
    bits_ = (next.leading ? leading_bit : 0U) | (next.replica_reads ? replica_reads_bit : 0U) |
            (next.writes_paused ? writes_paused_bit : 0U) |
            (next.slots_paused ? slots_paused_bit : 0U) |
            (next.handing_over ? handing_over_bit : 0U);
  }
  void set_paused(hash_slot slot, bool is_paused) noexcept {
    paused_[to_index(slot)].store(is_paused, std::memory_order_release);
  }

private:
  static constexpr unsigned leading_bit = 1U << 0U;
  static constexpr unsigned replica_reads_bit = 1U << 1U;
  static constexpr unsigned writes_paused_bit = 1U << 2U;
  static constexpr unsigned slots_paused_bit = 1U << 3U;
  static constexpr unsigned handing_over_bit = 1U << 4U;

  bool has(unsigned any_of) const noexcept {
    return (bits_.load(std::memory_order_acquire) & any_of) != 0;
  }

  std::atomic<unsigned> bits_{0};
  std::array<std::atomic<bool>, slot_count> paused_{};
};

}  // namespace slotwise::replication
