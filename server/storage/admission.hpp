// Whether a write may go ahead, must wait for the cleaner or the device, or finds the store full.
#pragma once

#include <cstddef>
#include <cstdint>

#include "server/storage/holdings.hpp"
#include "server/storage/key_index.hpp"
#include "server/storage/log_writer.hpp"

namespace slotwise::storage {

class admission {
public:
  admission(store_parts& store, std::size_t worker, key_index& index, log_writer& log,
            change_feed* const& feed) noexcept
      : store_(store), worker_(worker), index_(index), log_(log), feed_(feed) {}

  /// After `done`, the segments are reserved and the records must be appended at once. After
  /// `again`, `set` is queued.
  outcome admit(holdings& set, const space_request& request);

  /// For deletions that nobody waits for.
  bool try_admit(std::uint32_t segments);

  /// Resumes, in order, those who need wait no longer.
  void poll();

  void close() noexcept { closed_ = true; }
  std::size_t waiting() const noexcept { return writes_.size() + deletions_.size(); }

private:
  bool open() const noexcept { return !closed_ && !store_.failed(); }
  bool fits(const space_request& request, std::uint64_t room) const noexcept;
  outcome judge(const space_request& request);
  void release(wait_queue& queue);

  store_parts& store_;
  std::size_t worker_;
  key_index& index_;
  log_writer& log_;
  change_feed* const& feed_;
  wait_queue writes_;
  wait_queue deletions_;  // They make room, so they do not queue behind those who want it.
  bool releasing_ = false;
  bool wanting_ = false;
  bool closed_ = false;
};

}  // namespace slotwise::storage
