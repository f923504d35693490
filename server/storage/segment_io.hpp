// Reading segments, and writing their metadata.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/storage/device_io.hpp"
#include "server/storage/layout.hpp"
#include "server/storage/task.hpp"

namespace slotwise::storage {

struct summary {
  std::string problem;  ///< Empty, or why there is no summary, and where.
  segment_footer footer;
  std::vector<entry> entries;
};

/// Hears of an unreadable block, by its offset in the read and an errno. False ends the read.
using flaw_handler = std::function<bool(std::uint32_t offset, int error)>;

/// Reads whole blocks at once, and if that fails, one by one, so that a flaw costs only its own.
/// False if `on_flaw`, which must outlive the task, ended it.
task<bool> read_with_retry(device_io& io, device_address at, char* into, std::size_t size,
                           const flaw_handler& on_flaw);

/// Reads no frame. Unless `expected` is `none`, the summary must be of that generation.
task<summary> read_summary(device_io& io, const store_layout& layout, segment_id segment,
                           generation expected);

/// Marks segments as free, durably. These give 0 or an errno.
task<int> write_free_headers(device_io& io, const store_layout& layout,
                             std::vector<segment_id> segments);

/// Writes the next revision of `label`, durably.
task<int> write_superblock(device_io& io, std::uint32_t device, superblock& label);

/// What to do about damaged metadata.
inline constexpr const char* salvage_advice =
    ": restore the store from a copy, or start once with --salvage to give up what is damaged";

}  // namespace slotwise::storage
