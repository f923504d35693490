// Where a store's segments lie on its devices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "server/storage/segment_format.hpp"
#include "server/storage/superblock.hpp"

namespace slotwise::storage {

/// Numbers the segments of all devices, for as long as the store is open. It is never stored.
using segment_id = std::uint32_t;

/// Where a record's body is.
struct location {
  segment_id segment = 0;
  std::uint32_t offset = 0;

  bool operator==(const location&) const = default;
};

struct device_address {
  std::uint32_t device = 0;  ///< In the order of `disk::queue::devices`.
  std::uint64_t offset = 0;
};

struct device_layout {
  std::string name;
  bool grows = false;
  superblock label;  ///< Once the store is open, only the worker that grows it may touch this.
  segment_id first = 0;
  std::uint32_t max_segments = 0;
};

struct store_layout {
  std::vector<device_layout> devices;
  segment_format format;
  digest_key secret{};
  std::uint64_t capacity_bytes = 0;
  std::uint32_t first_device = 0;  ///< The one that the store was made on, which has the note.

  /// Room for the superblocks, which keeps the segments aligned to what SSDs like.
  static std::uint64_t first_offset(std::uint32_t segment_bytes) noexcept {
    return std::min(segment_bytes, 1U << 20U);
  }

  std::uint32_t max_segments() const noexcept {
    return devices.back().first + devices.back().max_segments;
  }

  device_address address(location where) const noexcept {
    std::uint32_t device = 0;
    while (where.segment >= devices[device].first + devices[device].max_segments) ++device;
    const std::uint64_t size = format.segment_bytes();
    return {device, first_offset(format.segment_bytes()) +
                        (where.segment - devices[device].first) * size + where.offset};
  }

  /// A page's number decides an allocation, and no object has more pages than there is room for.
  bool can_have_page(std::uint32_t number) const noexcept {
    return number <= capacity_bytes / entry::min_bytes;
  }

  /// For messages.
  std::string describe(location where) const {
    const device_address at = address(where);
    return "byte " + std::to_string(at.offset) + " of " + devices[at.device].name;
  }
};

}  // namespace slotwise::storage
