// A segment that is being filled, in memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/disk/buffer.hpp"
#include "server/storage/segment_format.hpp"
#include "server/storage/segment_pool.hpp"

namespace slotwise::storage {

/// How far a segment is filled: enough to tell what else fits.
struct fill_level {
  std::uint32_t end = segment_format::first_frame;
  std::uint32_t summary_bytes = 0;
  bool in_frame = false;

  /// Counts `what` in, with a header of `header_bytes` if it begins a frame, or says that it does
  /// not fit.
  bool add(const segment_format& format, const entry& what, std::uint32_t header_bytes) noexcept {
    const std::uint32_t size = what.encoded_bytes();
    const std::uint32_t new_end = end + (in_frame ? 0 : header_bytes) + size + what.body_bytes;
    if (!format.fits(new_end, summary_bytes + size)) return false;
    *this = {new_end, summary_bytes + size, true};
    return true;
  }
};

/// Made once and used for one segment after another, since its memory is large.
class open_segment {
public:
  explicit open_segment(const segment_format& format)
      : format_(format), bytes_(format.segment_bytes()) {}

  void open(segment_id id, const segment_header& header);

  /// Adds a record to the present frame or a new one, and sets its `body_offset`. False if it does
  /// not fit.
  bool add(entry& what, std::string_view body, generation origin);
  void end_frame() noexcept;

  /// Fills the block with an empty frame, so that no later write touches it. With `even_if_aligned`
  /// that may be a block by itself, whose use is to say what is durable.
  void pad(bool even_if_aligned = false) noexcept;

  /// Pads, and puts the summary at the end.
  void seal();

  segment_id id() const noexcept { return id_; }
  generation opened() const noexcept { return header_.opened; }
  const fill_level& level() const noexcept { return level_; }
  const deletions& deleting() const noexcept { return deleting_; }
  bool sealed() const noexcept { return sealed_; }
  char* data() const noexcept { return bytes_.data(); }

  std::uint32_t written = 0;  ///< Bytes from its start that the device has.
  std::uint32_t durable = 0;

private:
  void begin_frame(std::uint32_t offset, generation origin) noexcept;

  const segment_format& format_;
  disk::buffer bytes_;
  std::string summary_;
  segment_id id_ = 0;
  segment_header header_;
  fill_level level_;
  deletions deleting_;
  bool sealed_ = false;

  std::uint32_t frame_offset_ = 0;
  frame_header frame_;
  frame_signer signer_;
};

}  // namespace slotwise::storage
