// Encoding and checking a segment's parts.
#include "server/storage/segment_format.hpp"

#include <algorithm>
#include <array>

#include "server/storage/bytes.hpp"
#include "server/storage/store.hpp"

namespace slotwise::storage {
namespace {

constexpr std::uint32_t has_origin_bit = 1U << 31U;
constexpr std::size_t footer_in_block = disk::block_bytes - disk::sector_bytes;

// Added to the salt, so that neither label can pass for the other.
constexpr std::uint64_t header_seed = 1;
constexpr std::uint64_t footer_seed = 2;

bool names_a_worker(const segment_header& header) noexcept {
  return header.opened != generation::none && header.worker < header.workers &&
         header.workers <= max_workers;
}

}  // namespace

frame_signer::frame_signer(std::uint64_t salt, log_position at) noexcept
    : state_(scramble(salt + static_cast<std::uint64_t>(at.segment)) + at.offset) {}

void frame_signer::add(const char* record, const entry& what) noexcept {
  const std::size_t of_body = what.body_bytes > 0 ? body::checksum_bytes : 0;
  state_ = checksum({record, what.encoded_bytes() + of_body}, state_);
}

void frame_signer::finish(char* frame, const frame_header& header) const noexcept {
  const bool has_origin = header.origin != generation::none;
  char* const fields = frame + sizeof(state_);
  char* end =
      pack(fields, header.record_bytes | (has_origin ? has_origin_bit : 0), header.durable_offset);
  if (has_origin) end = pack(end, header.origin);
  pack(frame, checksum({fields, end}, state_));
}

void segment_format::encode_header(char* block, const segment_header& header) const noexcept {
  std::fill_n(block, disk::block_bytes, '\0');
  pack(block, header.opened, header.worker, header.workers);
  sign_label(block, salt_ + header_seed);
}

std::optional<segment_header> segment_format::decode_header(const char* block) const noexcept {
  segment_header header;
  unpack(block, header.opened, header.worker, header.workers);
  if (!label_is_intact(block, salt_ + header_seed)) return std::nullopt;
  if (header != segment_header() && !names_a_worker(header)) return std::nullopt;
  return header;
}

std::optional<parsed_frame> segment_format::decode_frame(std::string_view segment,
                                                         log_position at) const {
  if (at.offset + frame_header::min_bytes > last_block()) return std::nullopt;
  parsed_frame frame;
  frame_header& header = frame.header;
  const char* const start = segment.data() + at.offset;
  const char* const origin_at =
      unpack(start + sizeof(std::uint64_t), header.record_bytes, header.durable_offset);
  if ((header.record_bytes & has_origin_bit) != 0) unpack(origin_at, header.origin);
  header.record_bytes &= ~has_origin_bit;

  std::uint32_t offset = at.offset + header.encoded_bytes();
  const std::uint32_t end = offset + header.record_bytes;
  if (end > last_block() || header.durable_offset > at.offset) return std::nullopt;

  frame_signer signer = begin_frame(at);
  while (offset < end) {
    const auto what = decode_entry(segment.substr(offset, end - offset), end);
    if (!what || what->body_offset != offset + what->encoded_bytes()) return std::nullopt;
    signer.add(segment.data() + offset, *what);
    frame.entries.push_back(*what);
    offset = what->body_offset + what->body_bytes;
  }
  std::array<char, frame_header::max_bytes> expected{};
  signer.finish(expected.data(), header);
  if (!std::equal(start, start + header.encoded_bytes(), expected.begin())) return std::nullopt;
  frame.next_offset = frame.entries.empty() ? static_cast<std::uint32_t>(disk::round_up(end)) : end;
  return frame;
}

void segment_format::encode_trailer(char* out, const segment_header& header,
                                    std::string_view summary) const {
  const std::uint32_t size = trailer_bytes(summary.size());
  std::fill(copy_bytes(summary, out), out + size, '\0');
  encode_footer(out + size - disk::block_bytes, header, segment_bytes_ - size, summary);
}

void segment_format::encode_footer(char* last_block, const segment_header& header,
                                   std::uint32_t summary_offset,
                                   std::string_view summary) const noexcept {
  char* const sector = last_block + footer_in_block;
  pack(sector, header.opened, header.worker, header.workers, summary_offset,
       static_cast<std::uint32_t>(summary.size()), checksum(summary, salt_));
  sign_label(sector, salt_ + footer_seed);
}

std::optional<segment_footer> segment_format::decode_footer(const char* last_block) const noexcept {
  const char* const sector = last_block + footer_in_block;
  segment_footer footer;
  unpack(sector, footer.header.opened, footer.header.worker, footer.header.workers,
         footer.summary_offset, footer.summary_bytes, footer.summary_checksum);
  const std::uint64_t end = std::uint64_t{footer.summary_offset} + footer.summary_bytes;
  if (!label_is_intact(sector, salt_ + footer_seed) || !names_a_worker(footer.header) ||
      footer.summary_offset < first_frame || footer.summary_offset % disk::block_bytes != 0 ||
      end > segment_bytes_ - disk::sector_bytes) {
    return std::nullopt;
  }
  return footer;
}

std::optional<std::vector<entry>> segment_format::decode_summary(
    std::string_view trailer, const segment_footer& footer) const {
  std::string_view rest = trailer.substr(0, footer.summary_bytes);
  if (checksum(rest, salt_) != footer.summary_checksum) return std::nullopt;
  std::vector<entry> entries;
  entries.reserve(rest.size() / entry::min_bytes);
  std::uint32_t previous_end = first_frame;
  while (!rest.empty()) {
    const auto what = decode_entry(rest, footer.summary_offset);
    if (!what || what->body_offset < previous_end + what->encoded_bytes()) return std::nullopt;
    previous_end = what->body_offset + what->body_bytes;
    entries.push_back(*what);
    rest.remove_prefix(what->encoded_bytes());
  }
  return entries;
}

std::string encode_summary(const std::vector<entry>& entries) {
  std::size_t size = 0;
  for (const entry& what : entries) size += what.encoded_bytes();
  std::string summary(size, '\0');
  char* out = summary.data();
  for (const entry& what : entries) out = encode(out, what);
  return summary;
}

}  // namespace slotwise::storage
