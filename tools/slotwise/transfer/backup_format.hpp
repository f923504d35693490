// The bytes of a backup, which docs/backup.md describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "transfer/preflight.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

inline constexpr std::string_view backup_magic = "slotwise backup\n";
inline constexpr std::uint64_t backup_version = 1;
inline constexpr std::size_t file_header_bytes = backup_magic.size() + 16;
inline constexpr std::size_t block_header_bytes = 32;

enum class block_kind : std::uint8_t {
  keys = 1,
  large_key = 2,
  large_piece = 3,
  large_end = 4,
  summary = 5,
};

struct block_header {
  block_kind kind = block_kind::keys;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

/// `seed` is the backup's id plus the block's offset, so that a block counts only in its own place.
std::string encode_block_header(block_kind kind, std::string_view body, std::uint64_t seed);
std::optional<block_header> decode_block_header(std::string_view bytes, std::uint64_t seed);
std::uint64_t body_checksum(std::string_view body) noexcept;

struct backup_summary {
  std::string engine;
  std::int64_t started_at_ms = 0;
  std::int64_t finished_at_ms = 0;
  std::uint64_t keys = 0;
  std::uint64_t failed_keys = 0;  ///< That could not be read, and are missing.
  std::uint64_t hashes_with_field_expiry = 0;
  type_census types;
};

void encode_piece(std::string& out, const piece& next);
void encode_record(std::string& out, const record& value);
std::string encode_summary(const backup_summary& summary);

// These throw `std::invalid_argument` if `body` is malformed.
piece decode_piece(std::string_view body);
std::vector<record> decode_records(std::string_view body);
backup_summary decode_summary(std::string_view body);

}  // namespace slotwise::program::transfer
