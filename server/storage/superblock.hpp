// The label at the start of each device, kept in two copies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "server/disk/queue.hpp"
#include "server/storage/record_format.hpp"

namespace slotwise::storage {

inline constexpr std::uint32_t format_version = 1;

struct superblock {
  static constexpr std::size_t copies = 2;
  static constexpr std::size_t area_bytes = copies * disk::block_bytes;
  static constexpr std::uint32_t min_segment_bytes = 32U << 10U;
  static constexpr std::uint32_t max_segment_bytes = 64U << 20U;

  // The same on all of a store's devices, for ever.
  std::array<unsigned char, 20> store_id{};
  digest_key secret{};
  std::uint64_t salt = 0;
  std::uint32_t segment_bytes = 0;

  std::uint32_t device = 0;   ///< This one's number.
  std::uint32_t devices = 0;  ///< 0 while this one is joining.
  /// Segments of earlier runs are sealed and durable. Those of this one may end in a torn write.
  std::uint32_t run = 0;
  std::uint32_t segments = 0;        ///< So many on this device have a valid header.
  std::uint64_t capacity_bytes = 0;  ///< As the user last set it. 0: never.
  std::uint64_t revision = 0;        ///< Tells the newer copy.

  /// Fills `area_bytes`.
  void encode(char* area) const noexcept;

  /// Reads one copy, if it is intact and of this version.
  static std::optional<superblock> decode(const char* block) noexcept;

  /// The version that a copy claims, intact or not, or nothing if it is no superblock at all.
  static std::optional<std::uint32_t> version_of(const char* block) noexcept;
};

}  // namespace slotwise::storage
