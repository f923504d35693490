// Reading a segment frame by frame, when its summary cannot be trusted.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/storage/segment_format.hpp"

namespace slotwise::storage {

struct scanned_frames {
  std::vector<entry> entries;
  /// Where a frame is damaged that was once durable. The entries then include those of later
  /// frames.
  std::vector<std::uint32_t> damaged_frames;

  /// The origins of the frames, if every one has an origin.
  std::optional<std::vector<generation>> origins{std::in_place};
};

enum class written : std::uint8_t { until_a_crash, whole };

/// Stops at the first flaw that a crash can explain. What follows may look intact, since sectors
/// land in any order, but it was never durable.
scanned_frames scan_frames(const segment_format& format, std::string_view segment,
                           generation opened, written how);

}  // namespace slotwise::storage
