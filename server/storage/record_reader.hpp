// Loads the records that commands have missed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "server/disk/buffer.hpp"
#include "server/storage/device_io.hpp"
#include "server/storage/holdings.hpp"

namespace slotwise::storage {

class record_reader;

struct slot_record {
  hash_slot slot;
  record_id id;
};

/// One read, for one pin or for several that lie side by side.
class device_read final : public disk::operation {
public:
  explicit device_read(record_reader& reader) noexcept : reader_(reader) {}
  void finished(int error) override;

  holdings* owner = nullptr;  ///< Null once the command is gone.
  std::size_t first_pin = 0;
  std::size_t end_pin = 0;
  std::uint32_t segment_offset = 0;  ///< Of the buffer's first byte.
  disk::buffer buffer;
  int failure = 0;

private:
  record_reader& reader_;
};

/// Commands load at once while all together hold under `max_held_bytes`, and beyond that one at a
/// time. Only those that need at most `small_bytes` never queue behind a huge value.
class record_reader {
public:
  static constexpr std::uint64_t max_held_bytes = std::uint64_t{64} << 20U;
  static constexpr std::uint64_t small_bytes = std::uint64_t{32} << 10U;

  /// Working sets whose reads are over go to `ready`.
  record_reader(device_io& io, const store_layout& layout, wait_queue& ready) noexcept
      : io_(io), layout_(layout), ready_(ready) {}

  /// Notes a miss, for the `load` or `prefetch` that follows.
  void add(holdings& set, pin missed);

  void load(holdings& set);

  bool can_prefetch() const noexcept;
  void prefetch(holdings& set) { admit(set); }

  void forget(holdings& set) noexcept;

  /// Takes in the reads that the queue has finished, and adds to `wanted` the records that their
  /// commands will now look up again.
  void collect(std::vector<slot_record>& wanted);

  /// Lets in those who were waiting for memory.
  void poll();

  bool idle() const noexcept { return unused_.size() == all_.size(); }

private:
  friend class device_read;

  void admit(holdings& set);
  void start_reads(holdings& set);
  void finish(device_read& read);

  device_io& io_;
  const store_layout& layout_;
  wait_queue& ready_;
  wait_queue need_memory_;
  holdings* oversized_ = nullptr;  // The one that is loading beyond the limit.
  std::uint64_t held_bytes_ = 0;
  std::vector<std::unique_ptr<device_read>> all_;
  std::vector<device_read*> unused_;
  std::vector<device_read*> finished_;
};

}  // namespace slotwise::storage
