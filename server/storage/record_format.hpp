// A record as it is stored: an entry that describes it, and a body. See docs/storage-format.md.
#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/slot.hpp>

#include "server/storage/key_info.hpp"

namespace slotwise::storage {

/// The order in which segments were opened: the store's run, then a count within the run.
enum class generation : std::uint64_t { none = 0 };

inline constexpr unsigned run_shift = 40;
constexpr generation start_of_run(std::uint32_t run) noexcept {
  return generation{std::uint64_t{run} << run_shift};
}

/// A point in the store's history. Of two records for one key, the later one holds.
struct log_position {
  generation segment = generation::none;
  std::uint32_t offset = 0;

  auto operator<=>(const log_position&) const = default;
};

/// 96 bits of a key's digest, or an object and the number of a page.
struct record_id {
  std::uint64_t high = 0;
  std::uint32_t low = 0;

  auto operator<=>(const record_id&) const = default;
};

using digest_key = std::array<unsigned char, 16>;

record_id id_of_key(std::string_view key, const digest_key& secret) noexcept;

constexpr record_id id_of_page(object_id object, std::uint32_t page) noexcept {
  return {static_cast<std::uint64_t>(object), page};
}

inline constexpr unsigned max_type = 15;

enum class record_kind : std::uint8_t {
  value = 1,
  page = 2,
  tombstone = 3,
  voiding = 4,  ///< Deletes all that some slots held before some position.
};

/// What recovery and the cleaner need to know of a record. It stands before the record's body, and
/// again in the segment's summary.
struct entry {
  static constexpr std::size_t min_bytes = 24;

  record_kind kind = record_kind::value;
  bool more = false;     ///< Counts only together with the next entry in its log.
  bool carried = false;  ///< A voiding that the cleaner has moved.
  hash_slot slot{};
  record_id id;
  std::uint32_t body_offset = 0;  ///< In the segment.
  std::uint32_t body_bytes = 0;
  key_info info;  ///< Of a value.
  /// Of a tombstone or a voiding: no later segment holds what it deletes.
  generation horizon = generation::none;

  bool deletes() const noexcept { return kind >= record_kind::tombstone; }
  std::uint32_t encoded_bytes() const noexcept;
};

constexpr std::uint32_t entry_bytes(bool expires, bool paged) noexcept {
  return std::uint32_t{entry::min_bytes} + (expires ? 8 : 0) + (paged ? 8 : 0);
}

inline std::uint32_t entry::encoded_bytes() const noexcept {
  return entry_bytes(info.expires_at != never, info.object != object_id::none) +
         (deletes() ? 8 : 0);
}

char* encode(char* out, const entry& what) noexcept;

/// The entry that `bytes` start with, if it is whole and makes sense in a segment of that size.
std::optional<entry> decode_entry(std::string_view bytes, std::uint32_t segment_bytes) noexcept;

entry tombstone(hash_slot slot, record_id id, generation horizon) noexcept;

/// The slots `first`, `first + stride`, ... up to `last` lose what was written before `before`.
struct voiding {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t stride = 1;
  log_position before;

  static voiding from(const entry& stored) noexcept;
  entry to_entry() const noexcept;

  /// What concerns one of `workers` workers, if anything does.
  std::optional<voiding> share_of(std::size_t worker, std::size_t workers) const noexcept;
};

/// A body is a checksum, the key's length, the key and the value. A page's key is empty. It does
/// not depend on its place, so the cleaner copies it unread, and damage stays visible.
struct body {
  static constexpr std::size_t checksum_bytes = 4;
  static constexpr std::size_t header_bytes = 8;
  static constexpr std::size_t max_bytes = header_bytes + max_key_bytes + max_piece_bytes;

  std::string_view key;
  std::string_view value;

  std::size_t encoded_bytes() const noexcept { return header_bytes + key.size() + value.size(); }
  void encode(char* out, record_id id) const noexcept;

  /// `bytes` has at least `header_bytes`. Stays within them even if they are damaged.
  static body split(std::string_view bytes) noexcept;
  static bool is_intact(std::string_view bytes, record_id id) noexcept;
};

}  // namespace slotwise::storage
