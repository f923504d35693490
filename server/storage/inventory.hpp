// The segments that a store's devices hold, as their headers tell.
#pragma once

#include <cstddef>
#include <vector>

#include "server/disk/buffer.hpp"
#include "server/storage/devices.hpp"
#include "server/storage/layout.hpp"

namespace slotwise::storage {

struct listed_segment {
  segment_id id = 0;
  segment_header header;
};

struct inventory {
  std::vector<listed_segment> used;  ///< Oldest first.
  std::vector<segment_id> free;
  std::vector<segment_id> damaged;  ///< Their headers are.

  /// The logs of a run that did not end cleanly, each oldest first. The last segment of each may be
  /// torn, and may end a frame that began in those before.
  std::vector<std::vector<listed_segment>> unfinished_logs(std::uint32_t run) const;
};

/// These block.
inventory take_inventory(device_io& io, const store_layout& layout);
disk::buffer read_segment(device_io& io, const store_layout& layout, segment_id segment,
                          const problem_sink& damaged);

}  // namespace slotwise::storage
