// Long ranges are worked through a piece at a time, so no copy of a whole string is made.
#include "server/values/bitmap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <iterator>

namespace slotwise::values {
namespace {
namespace bits {

using storage::max_piece_bytes;

constexpr std::uint64_t per_piece = 8 * max_piece_bytes;

string_value bytes_of(const string_value& text, bit_range range) noexcept {
  return text.part(range.first / 8, (range.end + 7) / 8 - range.first / 8);
}

// What `range` has of the piece in which it starts.
bit_range first_piece(bit_range range) noexcept {
  return {range.first, std::min(range.end, (range.first / per_piece + 1) * per_piece)};
}

// Copies the bytes of a loaded range, with the bits on either side of it made equal to `padding`.
void copy_padded(const string_value& text, bit_range range, bool padding, std::string& bytes) {
  bytes.clear();
  bytes_of(text, range).append_to(bytes);
  const auto pad = [padding](char& byte, unsigned mask) {
    const unsigned old = static_cast<unsigned char>(byte);
    byte = static_cast<char>(padding ? old | mask : old & ~mask);
  };
  pad(bytes.front(), 0xff00U >> (range.first % 8));
  pad(bytes.back(), 0x7fU >> ((range.end - 1) % 8));
}

std::uint64_t word_at(const std::string& bytes, std::size_t offset) noexcept {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[offset], sizeof word);
  return word;
}

// Both have a whole number of words, and `bytes` is no longer than what follows `offset`.
void fold(std::string& result, std::size_t offset, const std::string& bytes, auto operation) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    const std::uint64_t word = operation(word_at(result, offset + at), word_at(bytes, at));
    std::memcpy(&result[offset + at], &word, sizeof word);
  }
}

std::size_t in_whole_words(std::size_t bytes) noexcept { return (bytes + 7) / 8 * 8; }

}  // namespace bits
}  // namespace

std::uint64_t count_bits(const string_value& text, bit_range range) {
  if (range.first >= range.end || !bits::bytes_of(text, range).load()) return 0;
  std::uint64_t count = 0;
  for (std::string bytes; range.first < range.end; range.first = bits::first_piece(range).end) {
    bits::copy_padded(text, bits::first_piece(range), false, bytes);
    bytes.resize(bits::in_whole_words(bytes.size()));
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
      count += static_cast<unsigned>(std::popcount(bits::word_at(bytes, at)));
    }
  }
  return count;
}

std::optional<std::uint64_t> find_bit(const string_value& text, bit_range range, bool bit) {
  const std::uint64_t start = range.first;
  std::uint64_t loaded_to = start;
  for (std::string bytes; range.first < range.end; range.first = bits::first_piece(range).end) {
    const bit_range piece = bits::first_piece(range);
    if (piece.end > loaded_to) {
      loaded_to = std::min(range.end, piece.end + (piece.first - start));
      if (!bits::bytes_of(text, {piece.first, loaded_to}).load()) return std::nullopt;
    }
    bits::copy_padded(text, piece, !bit, bytes);
    const std::size_t at = bytes.find_first_not_of(bit ? '\0' : '\xff');
    if (at == std::string::npos) continue;
    const auto byte = static_cast<unsigned char>(bytes[at]);
    const int within = bit ? std::countl_zero(byte) : std::countl_one(byte);
    return 8 * (piece.first / 8 + at) + static_cast<unsigned>(within);
  }
  return std::nullopt;
}

std::string combine_bits(bit_operation operation, std::span<const string_value> texts) {
  std::size_t size = 0;
  bool loaded = true;
  for (const string_value& text : texts) {
    size = std::max(size, text.size());
    loaded = text.load();
  }
  if (!loaded) return {};

  const bool narrows = operation == bit_operation::in_all || operation == bit_operation::in_none;
  std::string result(bits::in_whole_words(size), narrows ? '\xff' : '\0');
  std::string bytes;
  std::size_t shortest = size;
  for (const string_value& text : texts) {
    shortest = std::min(shortest, text.size());
    for (std::size_t at = 0; at < text.size(); at += storage::max_piece_bytes) {
      bytes.clear();
      text.part(at, std::min(text.size() - at, storage::max_piece_bytes)).append_to(bytes);
      bytes.resize(bits::in_whole_words(bytes.size()));
      switch (operation) {
        case bit_operation::in_all: bits::fold(result, at, bytes, std::bit_and()); break;
        case bit_operation::in_any: bits::fold(result, at, bytes, std::bit_or()); break;
        case bit_operation::in_odd: bits::fold(result, at, bytes, std::bit_xor()); break;
        case bit_operation::in_none:
          bits::fold(result, at, bytes, [](auto kept, auto word) { return kept & ~word; });
          break;
      }
    }
  }
  if (operation == bit_operation::in_all) result.resize(shortest);
  result.resize(size);
  return result;
}

unsigned bitmap::byte_at(std::size_t offset) const {
  if (const auto found = changed_.find(offset); found != changed_.end()) {
    return static_cast<unsigned char>(found->second);
  }
  std::string joined;
  const std::string_view byte = offset < text_.size() ? text_.part(offset, 1).view(joined) : "";
  return byte.empty() ? 0U : static_cast<unsigned char>(byte[0]);
}

std::uint64_t bitmap::get(bit_field field) const {
  std::uint64_t number = 0;
  const std::uint64_t end = field.offset + field.width;
  for (std::uint64_t at = field.offset; at < end;) {
    const std::uint64_t taken = std::min(end - at, 8 - at % 8);
    number = number << taken | (byte_at(at / 8) & (0xffU >> (at % 8))) >> (8 - at % 8 - taken);
    at += taken;
  }
  return number;
}

void bitmap::set(bit_field field, std::uint64_t number) {
  for (std::uint64_t end = field.offset + field.width; end > field.offset;) {
    const std::size_t offset = (end - 1) / 8;
    const std::uint64_t taken = end - std::max<std::uint64_t>(field.offset, 8 * offset);
    const std::uint64_t shift = 8 * (offset + 1) - end;
    const std::uint64_t mask = ((1U << taken) - 1) << shift;
    const std::uint64_t old = byte_at(offset);
    const std::uint64_t byte = (old & ~mask) | (number << shift & mask);
    if (byte != old || offset >= text_.size()) changed_[offset] = static_cast<char>(byte);
    number >>= taken;
    end -= taken;
  }
}

// Each piece is written once, from its first change to its last.
void bitmap::save(std::string_view key) {
  for (auto next = changed_.begin(); next != changed_.end() && !data_.incomplete();) {
    const std::size_t first = next->first;
    const auto end = changed_.lower_bound(pieces_for(first + 1) * storage::max_piece_bytes);
    const std::size_t size = std::prev(end)->first + 1 - first;
    std::string bytes;
    if (first < text_.size()) {
      text_.part(first, std::min(size, text_.size() - first)).append_to(bytes);
    }
    bytes.resize(size);
    for (; next != end; ++next) bytes[next->first - first] = next->second;
    text_.put_with(key, first, bytes);
    text_ = string_value(data_, data_.read(key));
  }
  changed_.clear();
}

}  // namespace slotwise::values
