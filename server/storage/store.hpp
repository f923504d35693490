// A store on its devices: what the workers' partitions share.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/disk/queue.hpp"
#include "server/storage/stats.hpp"

namespace slotwise::storage {

struct store_parts;

inline constexpr std::size_t max_workers = 64;
inline constexpr std::uint64_t default_capacity_bytes = std::uint64_t{8} << 30U;

/// Interleaved, so that any range of slots is spread over all workers.
constexpr std::size_t worker_of(hash_slot slot, std::size_t workers) noexcept {
  return to_index(slot) % workers;
}

/// Why a store cannot be opened or closed. The text names the cause and the cure.
class store_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

enum class when_full : std::uint8_t { reject, evict };

struct store_options {
  std::size_t workers = 1;  ///< At most `max_workers`. Each takes two segments of the capacity.
  /// Of all devices together. Unset: what the store had, or for a new one `default_capacity_bytes`
  /// of a file and the whole of a block device.
  std::optional<std::uint64_t> capacity_bytes;
  std::uint64_t cache_bytes = std::uint64_t{256} << 20U;  ///< Of all partitions together.
  when_full full = when_full::reject;
  bool format = false;   ///< Take a device even if it holds something other than a store.
  bool salvage = false;  ///< Give up what is damaged, rather than refuse to open.

  /// A write is durable about this long after it was made, or else later writes wait for it.
  std::chrono::milliseconds loss_window{100};

  /// Called from any thread, with text that holds no key or value.
  std::function<void(std::string_view)> warn = [](std::string_view) {};

  /// For tests. A new store's segments: a power of two from 32 KiB, where 0 suits the capacity.
  /// A record that fills over half a segment may be `too_large`.
  std::uint32_t segment_bytes = 0;
  /// For tests. Replaces the system's randomness.
  std::optional<std::uint64_t> seed;
};

/// Safe to use from any thread. Outlives its partitions.
class store {
public:
  /// Formats blank devices, and mends what a crash left unfinished. Blocks; throws `store_error`.
  /// `queue` is used only during the call. Each worker then makes its `partition`.
  store(disk::queue& queue, store_options options);
  ~store();

  /// Call it once every partition has `stopped`: it notes that nothing can be torn, so that damage
  /// to the last writes is not taken for a crash. Blocks; throws `store_error`.
  void close(disk::queue& queue);

  std::size_t workers() const noexcept;

  /// 40 hexadecimal digits, made when the store was formatted.
  std::string id() const;

  /// True once every partition has loaded its index. No transaction may begin before.
  bool loaded() const noexcept;
  loading_progress progress() const noexcept;

  /// Why loading failed or the store takes no more writes. It never recovers.
  std::optional<std::string> failure() const;

  /// A few bytes that are kept beside the keys, such as how far this copy has got. Empty at first.
  static constexpr std::size_t max_note_bytes = 400;
  std::string note() const;

  /// Replaces the note, durably and atomically. One call at a time. Blocks; throws `store_error`.
  void save_note(disk::queue& queue, std::string_view note);

  space_stats space() const;
  void set_when_full(when_full policy) noexcept;

  store_parts& parts() noexcept { return *parts_; }  ///< For the engine.

private:
  std::unique_ptr<store_parts> parts_;
};

/// The capacity that a store on these devices would be opened with. Blocks and changes nothing; 0
/// if opening it is going to fail.
std::uint64_t capacity_to_expect(disk::queue& queue, const store_options& options);

struct check_report {
  std::uint64_t segments = 0;
  std::uint64_t records = 0;          ///< Superseded ones too.
  std::uint64_t damaged = 0;          ///< Records that none supersedes, and pieces of metadata.
  std::vector<std::string> problems;  ///< The first 100.
};

/// Reads a whole store and changes nothing. What a crash tore is no damage. Blocks; throws
/// `store_error` if the devices are no store that this program can read.
check_report check_store(disk::queue& queue);

}  // namespace slotwise::storage
