// Encoding a superblock, and choosing between its copies.
#include "server/storage/superblock.hpp"

#include <algorithm>
#include <bit>

#include "server/storage/bytes.hpp"

namespace slotwise::storage {
namespace {

using magic_bytes = std::array<char, 8>;
constexpr magic_bytes magic{'s', 'l', 'o', 't', 'w', 'i', 's', 'e'};

}  // namespace

void superblock::encode(char* area) const noexcept {
  std::fill_n(area, area_bytes, '\0');
  for (char* block = area; block != area + area_bytes; block += disk::block_bytes) {
    pack(block, magic, format_version, store_id, secret, salt, segment_bytes, device, devices, run,
         segments, capacity_bytes, revision);
    sign_label(block, 0);
  }
}

std::optional<superblock> superblock::decode(const char* block) noexcept {
  if (version_of(block) != format_version || !label_is_intact(block, 0)) return std::nullopt;
  superblock s;
  unpack(block + sizeof(magic) + sizeof(format_version), s.store_id, s.secret, s.salt,
         s.segment_bytes, s.device, s.devices, s.run, s.segments, s.capacity_bytes, s.revision);
  if (!std::has_single_bit(s.segment_bytes) || s.segment_bytes < min_segment_bytes ||
      s.segment_bytes > max_segment_bytes) {
    return std::nullopt;
  }
  return s;
}

std::optional<std::uint32_t> superblock::version_of(const char* block) noexcept {
  magic_bytes found{};
  std::uint32_t version = 0;
  unpack(block, found, version);
  return found == magic ? std::optional(version) : std::nullopt;
}

}  // namespace slotwise::storage
