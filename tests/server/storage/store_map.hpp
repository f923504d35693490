// Where the parts of a store lie on its one device, for tests that damage them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/storage/segment_format.hpp"

namespace slotwise::test {

struct mapped_frame {
  std::uint32_t offset = 0;  ///< In the segment.
  storage::parsed_frame parsed;
};

struct mapped_segment {
  std::uint64_t start = 0;  ///< On the device.
  storage::segment_header header;
  std::vector<mapped_frame> frames;
  std::optional<storage::segment_footer> footer;  ///< If it is sealed.
};

struct store_map {
  /// `device` holds a store without damage.
  explicit store_map(std::string_view device);

  storage::segment_format format;
  std::vector<mapped_segment> used;  ///< Oldest first.
};

}  // namespace slotwise::test
