// A segment as it is stored: a header, frames of records, a summary and a footer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/disk/buffer.hpp"
#include "server/storage/record_format.hpp"

namespace slotwise::storage {

/// Who opened a segment, and when. That of a free segment is empty.
struct segment_header {
  generation opened = generation::none;
  std::uint16_t worker = 0;
  std::uint16_t workers = 0;

  bool operator==(const segment_header&) const = default;
};

/// The last sector of a sealed segment.
struct segment_footer {
  segment_header header;
  std::uint32_t summary_offset = 0;
  std::uint32_t summary_bytes = 0;
  std::uint64_t summary_checksum = 0;
};

/// What a frame says of itself. One without records pads the log to the next block.
struct frame_header {
  static constexpr std::uint32_t min_bytes = 16;
  static constexpr std::uint32_t max_bytes = 24;

  std::uint32_t record_bytes = 0;
  /// So much of the segment was durable when this was written: a flaw there is no torn write.
  std::uint32_t durable_offset = 0;
  /// If set, the frame matters only once the segment of that generation is freed.
  generation origin = generation::none;

  std::uint32_t encoded_bytes() const noexcept {
    return origin == generation::none ? min_bytes : max_bytes;
  }
};

/// Checksums a frame: its entries, their bodies' own checksums, and its header.
class frame_signer {
public:
  frame_signer() = default;
  frame_signer(std::uint64_t salt, log_position at) noexcept;

  /// `record` is the encoded entry, with its body behind it.
  void add(const char* record, const entry& what) noexcept;

  /// Writes the frame's header, with the checksum.
  void finish(char* frame, const frame_header& header) const noexcept;

private:
  std::uint64_t state_ = 0;
};

struct parsed_frame {
  frame_header header;
  std::uint32_t next_offset = 0;
  std::vector<entry> entries;
};

/// Encodes and decodes the segments of one store. Its `salt` is secret, so that no stored value can
/// pass for a frame.
class segment_format {
public:
  static constexpr std::uint32_t first_frame = disk::block_bytes;

  segment_format(std::uint32_t segment_bytes, std::uint64_t salt) noexcept
      : segment_bytes_(segment_bytes), salt_(salt) {}

  std::uint32_t segment_bytes() const noexcept { return segment_bytes_; }
  std::uint64_t note_seed() const noexcept { return ~salt_; }
  std::uint32_t last_block() const noexcept { return segment_bytes_ - first_frame; }

  /// What the cleaner is sure to fit into a segment, in terms of `cost`.
  std::uint32_t usable_bytes() const noexcept { return segment_bytes_ - 3 * first_frame; }

  /// What a record takes of a segment. A large one counts twice, for the gap that it may leave at
  /// the end of a segment that cannot take it.
  std::uint32_t cost(std::uint32_t entry_size, std::uint32_t body_size) const noexcept {
    const std::uint32_t bytes = 2 * entry_size + body_size;
    return bytes > usable_bytes() / 32 ? 2 * bytes : bytes;
  }
  std::uint32_t cost(const entry& what) const noexcept {
    return cost(what.encoded_bytes(), what.body_bytes);
  }

  /// Whether frames up to `end`, padding, and such a summary fit.
  bool fits(std::uint64_t end, std::uint64_t summary_bytes) const noexcept {
    return disk::round_up(end + frame_header::min_bytes) + trailer_bytes(summary_bytes) <=
           segment_bytes_;
  }

  /// Fills a block.
  void encode_header(char* block, const segment_header& header) const noexcept;
  std::optional<segment_header> decode_header(const char* block) const noexcept;

  frame_signer begin_frame(log_position at) const noexcept { return {salt_, at}; }

  /// The frame at `at` of a whole segment, if it is intact. Its bodies may not be.
  std::optional<parsed_frame> decode_frame(std::string_view segment, log_position at) const;

  /// The blocks at a segment's end that hold such a summary and the footer.
  static std::uint32_t trailer_bytes(std::uint64_t summary_bytes) noexcept {
    return static_cast<std::uint32_t>(disk::round_up(summary_bytes + disk::sector_bytes));
  }

  /// Fills `trailer_bytes(summary.size())`.
  void encode_trailer(char* out, const segment_header& header, std::string_view summary) const;

  /// Changes the footer in a segment's last block so that it covers `summary`, which begins where
  /// the present summary does.
  void encode_footer(char* last_block, const segment_header& header, std::uint32_t summary_offset,
                     std::string_view summary) const noexcept;
  std::optional<segment_footer> decode_footer(const char* last_block) const noexcept;

  /// `trailer` runs from the summary's offset to the segment's end.
  std::optional<std::vector<entry>> decode_summary(std::string_view trailer,
                                                   const segment_footer& footer) const;

private:
  std::uint32_t segment_bytes_;
  std::uint64_t salt_;
};

std::string encode_summary(const std::vector<entry>& entries);

}  // namespace slotwise::storage
