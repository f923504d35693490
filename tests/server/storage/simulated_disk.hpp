// Devices in memory that do the worst that `disk::queue` allows, in an order decided by a seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "server/disk/queue.hpp"

namespace slotwise::test {

/// The same numbers for a seed with every standard library, which the distributions do not give.
class dice {
public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t any() { return engine_(); }
  std::uint64_t below(std::uint64_t limit) { return any() % limit; }
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  std::string bytes(std::size_t size);

private:
  std::mt19937_64 engine_;
};

/// Thrown by a queue's `wait`. It is no `std::exception`, so that the engine cannot handle it.
struct interrupted {};

/// For one thread. Outlives its queues, which throw `std::logic_error` when they are misused.
/// Destroying a queue is the death of its process: each sector that it was writing lands or not.
class simulated_disk {
public:
  struct counters {
    std::uint64_t reads = 0;
    std::uint64_t read_bytes = 0;
    std::uint64_t writes = 0;
    std::uint64_t written_bytes = 0;
    std::uint64_t syncs = 0;
    std::uint64_t torn_writes = 0;  ///< Of which a crash left some sectors and not others.
    std::uint64_t lost_writes = 0;  ///< Of which a crash left nothing.
  };

  explicit simulated_disk(std::uint64_t seed) : dice_(seed) {}

  void add_file(std::string contents = {});
  void add_block_device(std::string contents, std::uint32_t read_alignment = disk::sector_bytes);

  std::unique_ptr<disk::queue> make_queue();

  /// Each sector written since its last sync is left in any of the states that it had, and so is
  /// the size of a file. No queue may exist.
  void cut_power();
  /// The same, but nothing survives that has not been synced.
  void cut_power_losing_all();

  std::size_t device_count() const noexcept { return media_.size(); }
  const std::string& contents(std::size_t device = 0) const { return media_.at(device).visible; }
  /// Changes the medium behind the engine's back.
  void overwrite(std::size_t device, std::uint64_t offset, std::string_view bytes);

  const counters& counted() const noexcept { return counted_; }
  /// Whether a power cut now would find a write that is not durable.
  bool has_unsynced_writes() const noexcept;

  /// An operation takes up to this many polls of its queue, and now and then ten times as many.
  std::uint64_t max_delay = 3;
  /// Files cannot grow beyond this.
  std::uint64_t file_system_bytes = UINT64_MAX;
  /// Gives the errno with which an operation is to fail, or 0. A write that fails lands in part.
  std::function<int(const disk::operation&)> fail;
  /// While this is true of an operation it neither takes effect nor finishes.
  std::function<bool(const disk::operation&)> hold;
  /// Lets a held read take its bytes at once, so that they are old when it finishes.
  bool held_reads_are_early = false;
  /// Counts calls of `wait` down, and at 0 has it throw `interrupted`.
  std::optional<std::uint64_t> waits_until_interrupt;

private:
  class simulated_queue;

  static constexpr std::uint64_t unfinished = UINT64_MAX;

  struct cached_write {
    std::uint64_t id;
    std::uint64_t offset;
    std::string bytes;
    std::uint64_t finished_at = unfinished;
  };

  struct medium {
    disk::device_info info;
    std::string visible;  ///< What reads see.
    std::string durable;
    std::vector<cached_write> cache;  ///< The difference, oldest first.
  };

  void write(medium& to, std::uint64_t id, std::uint64_t offset, std::string bytes);
  void write_in_part(medium& to, std::uint64_t offset, std::string_view bytes);
  static void sync(medium& device, std::uint64_t began_at, std::uint64_t size);
  void land_in_part(std::uint64_t percent, std::size_t size,
                    const std::function<void(std::size_t at)>& land_sector);
  void cut(std::uint64_t percent);

  dice dice_;
  std::vector<medium> media_;
  counters counted_;
  std::uint64_t events_ = 0;  // Orders starts and ends, over all queues.

  std::size_t queues_ = 0;
};

}  // namespace slotwise::test
