// Following a segment's frames for as long as they are whole.
#include "server/storage/frame_scan.hpp"

#include <algorithm>

namespace slotwise::storage {
namespace {

// Every sync ends on a block, so frames are found there whatever came before.
std::uint32_t known_durable(const segment_format& format, std::string_view segment,
                            generation opened) {
  std::uint32_t durable = 0;
  for (std::uint32_t at = segment_format::first_frame; at < format.last_block();) {
    const auto frame = format.decode_frame(segment, {opened, at});
    if (frame) durable = std::max(durable, frame->header.durable_offset);
    at = frame ? frame->next_offset : static_cast<std::uint32_t>(disk::round_up(at + 1));
  }
  return durable;
}

std::optional<std::uint32_t> next_frame(const segment_format& format, std::string_view segment,
                                        log_position after, std::uint32_t last) {
  for (log_position at = after; ++at.offset <= last;) {
    if (format.decode_frame(segment, at)) return at.offset;
  }
  return std::nullopt;
}

}  // namespace

scanned_frames scan_frames(const segment_format& format, std::string_view segment,
                           generation opened, written how) {
  const std::uint32_t durable =
      how == written::whole ? format.last_block() : known_durable(format, segment, opened);
  scanned_frames found;
  std::uint64_t summary_bytes = 0;
  for (std::uint32_t at = segment_format::first_frame;;) {
    const auto frame = format.decode_frame(segment, {opened, at});
    if (!frame) {
      if (at >= durable) return found;
      const auto next = next_frame(format, segment, {opened, at}, durable);
      if (next || how == written::until_a_crash) found.damaged_frames.push_back(at);
      if (!next) return found;
      at = *next;
      continue;
    }
    for (const entry& what : frame->entries) {
      summary_bytes += what.encoded_bytes();
      if (!format.fits(what.body_offset + what.body_bytes, summary_bytes)) return found;
      if (what.deletes() ||
          body::is_intact(segment.substr(what.body_offset, what.body_bytes), what.id)) {
        continue;
      }
      if (at >= durable) return found;  // Otherwise it is kept, and fails its own read.
    }
    found.entries.insert(found.entries.end(), frame->entries.begin(), frame->entries.end());
    if (frame->header.origin != generation::none) {
      if (found.origins) found.origins->push_back(frame->header.origin);
    } else if (!frame->entries.empty()) {
      found.origins.reset();
    }
    at = frame->next_offset;
  }
}

}  // namespace slotwise::storage
