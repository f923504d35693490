// Every read checks its block's checksum, so a file that changes after the first check is caught
// too.
#include "transfer/backup_reader.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>

#include "transfer/file_bytes.hpp"

namespace slotwise::program::transfer {

backup_reader::backup_reader(std::filesystem::path file)
    : file_(std::move(file)), in_(::open(file_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat status{};
  if (!in_ || ::fstat(in_.get(), &status) != 0) {
    throw local::failure("cannot read " + file_.string(), errno);
  }
  if (!S_ISREG(status.st_mode)) refuse("is not a plain file: a backup is one");
  size_ = static_cast<std::uint64_t>(status.st_size);
  check_header();
  check_blocks();
}

void backup_reader::refuse(std::string_view why) const {
  throw std::runtime_error(fmt::format("{} {}", file_.string(), why));
}

void backup_reader::refuse_as_damaged(std::uint64_t offset, std::string_view how) const {
  refuse(fmt::format("is damaged at byte {}: {}", offset, how));
}

std::string backup_reader::bytes_at(std::uint64_t offset, std::uint64_t size) const {
  // A size that the file cannot hold is not allocated.
  std::string bytes = size <= size_ ? read_at(in_, offset, size, file_) : "";
  if (bytes.size() != size) refuse("is cut short: it ends before its summary");
  return bytes;
}

void backup_reader::check_header() {
  if (!backup_magic.starts_with(bytes_at(0, std::min<std::uint64_t>(size_, backup_magic.size())))) {
    refuse("is not a slotwise backup");
  }
  const std::string header = bytes_at(0, file_header_bytes);
  const std::uint64_t version = fixed_at(header, backup_magic.size());
  if (version != backup_version) {
    refuse(
        fmt::format("is damaged or needs a newer slotwise: its format is {}, and this one reads {}",
                    version, backup_version));
  }
  id_ = fixed_at(header, backup_magic.size() + 8);
}

block_header backup_reader::skip_block(std::uint64_t& offset) const {
  const auto header = decode_block_header(bytes_at(offset, block_header_bytes), id_ + offset);
  if (!header) refuse_as_damaged(offset, "the checksum of a block's header is wrong");
  offset += block_header_bytes + header->size;
  return *header;
}

backup_reader::block backup_reader::read_block(std::uint64_t& offset) const {
  const std::uint64_t start = offset;
  const block_header header = skip_block(offset);
  std::string body = bytes_at(start + block_header_bytes, header.size);
  if (body_checksum(body) != header.checksum) {
    refuse_as_damaged(start, "a block's checksum is wrong");
  }
  return {header.kind, std::move(body)};
}

void backup_reader::read_pieces(std::uint64_t& offset, record& large,
                                const piece_visitor& visit) const {
  block next_block = read_block(offset);
  for (; next_block.kind == block_kind::large_piece; next_block = read_block(offset)) {
    visit(decode_piece(next_block.body));
  }
  if (next_block.kind != block_kind::large_end) throw std::invalid_argument("a value has no end");
  const std::vector<record> end = decode_records(next_block.body);
  if (end.size() != 1) throw std::invalid_argument("a value's end is malformed");
  large.expires_at_ms = end.front().expires_at_ms;
}

void backup_reader::check_blocks() {
  std::uint64_t keys = 0;
  std::uint64_t offset = file_header_bytes;
  try {
    block next_block = read_block(offset);
    for (; next_block.kind != block_kind::summary; next_block = read_block(offset)) {
      std::vector<record> group = decode_records(next_block.body);
      keys += group.size();
      if (next_block.kind == block_kind::large_key && group.size() == 1) {
        read_pieces(offset, group.front(), [](const piece& /*checked*/) {});
      } else if (next_block.kind != block_kind::keys) {
        throw std::invalid_argument("a block is out of place");
      }
    }
    summary_ = decode_summary(next_block.body);
  } catch (const std::invalid_argument& malformed) {
    refuse_as_damaged(offset, malformed.what());
  }
  if (offset != size_) refuse_as_damaged(offset, "there is more after its summary");
  if (keys != summary_.keys) refuse_as_damaged(offset, "its summary counts other keys than it has");
}

std::optional<page> backup_reader::next() {
  while (next_offset_ < size_) {
    const std::uint64_t start = next_offset_;
    const block_kind kind = skip_block(next_offset_).kind;
    if (kind == block_kind::keys || kind == block_kind::large_key) return page{.offset = start};
  }
  return std::nullopt;
}

void backup_reader::read(const page& wanted, const group_visitor& visit) {
  std::uint64_t offset = wanted.offset;
  std::vector<record> group;
  {
    const block first = read_block(offset);
    group = decode_records(first.body);
    if (first.kind == block_kind::large_key) {
      group.at(0).fetch = [this, offset](record& large, const piece_visitor& take) {
        std::uint64_t at = offset;
        read_pieces(at, large, take);
      };
    }
  }
  visit(group);
}

void backup_reader::read_again(std::vector<record>& group, int /*attempt*/,
                               const group_visitor& visit) {
  visit(group);
}

}  // namespace slotwise::program::transfer
