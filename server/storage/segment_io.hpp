// Reading and writing the metadata of segments.
#pragma once

#include <cstdint>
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
