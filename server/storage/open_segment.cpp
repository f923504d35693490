// Adding frames to a segment, and ending it with its summary.
#include "server/storage/open_segment.hpp"

#include <algorithm>

#include "server/storage/bytes.hpp"

namespace slotwise::storage {

void open_segment::open(segment_id id, const segment_header& header) {
  id_ = id;
  header_ = header;
  level_ = {};
  deleting_ = {};
  sealed_ = false;
  written = durable = 0;
  summary_.clear();
  format_.encode_header(data(), header);
}

void open_segment::begin_frame(std::uint32_t offset, generation origin) noexcept {
  frame_offset_ = offset;
  frame_ = {.durable_offset = durable, .origin = origin};
  signer_ = format_.begin_frame({opened(), offset});
}

bool open_segment::add(entry& what, std::string_view body, generation origin) {
  const fill_level before = level_;
  if (!level_.add(format_, what, frame_header{.origin = origin}.encoded_bytes())) return false;
  if (!before.in_frame) begin_frame(before.end, origin);

  what.body_offset = level_.end - what.body_bytes;
  char* const record = data() + what.body_offset - what.encoded_bytes();
  copy_bytes(body, encode(record, what));
  signer_.add(record, what);
  summary_.append(record, what.encoded_bytes());
  if (what.deletes()) deleting_.add({format_.cost(what), what.horizon});
  return true;
}

void open_segment::end_frame() noexcept {
  if (!level_.in_frame) return;
  level_.in_frame = false;
  frame_.record_bytes = level_.end - frame_offset_ - frame_.encoded_bytes();
  signer_.finish(data() + frame_offset_, frame_);
}

void open_segment::pad(bool even_if_aligned) noexcept {
  const bool aligned = level_.end % disk::block_bytes == 0;
  if (aligned && !(even_if_aligned && format_.fits(level_.end, level_.summary_bytes))) return;
  const auto end = static_cast<std::uint32_t>(disk::round_up(level_.end + frame_header::min_bytes));
  std::fill(data() + level_.end, data() + end, '\0');
  begin_frame(level_.end, generation::none);
  signer_.finish(data() + frame_offset_, frame_);
  level_.end = end;
}

void open_segment::seal() {
  end_frame();
  pad();
  const std::uint32_t trailer = segment_format::trailer_bytes(summary_.size());
  format_.encode_trailer(data() + format_.segment_bytes() - trailer, header_, summary_);
  sealed_ = true;
}

}  // namespace slotwise::storage
