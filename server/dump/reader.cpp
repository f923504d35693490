// The top two bits of a length's first byte say what follows: nothing, one more byte, a wide
// number, or in place of a text's length, a number or a compressed text.
#include "server/dump/reader.hpp"

#include <lzf.h>

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "server/values/encoding.hpp"

namespace slotwise::dump {

std::int64_t load_signed(std::string_view bytes) noexcept {
  std::uint64_t number = !bytes.empty() && static_cast<signed char>(bytes.back()) < 0 ? ~0ULL : 0;
  for (std::size_t at = bytes.size(); at > 0; --at) {
    number = number << 8U | static_cast<unsigned char>(bytes[at - 1]);
  }
  return static_cast<std::int64_t>(number);
}

void reader::refuse(flaw kind, std::string_view detail) {
  if (ok()) refusal_ = {kind, std::string(detail)};
  in_.fail();
}

std::optional<refusal> reader::finish() {
  expect(in_.rest().empty(), "more bytes follow the value");
  if (!ok() && !refusal_) refusal_ = {flaw::malformed, "the value is cut short"};
  return refusal_;
}

bool reader::charge(std::uint64_t size) {
  if (size > bytes_left_) refuse(flaw::too_large, {});
  if (ok()) bytes_left_ -= size;
  return ok();
}

std::uint64_t reader::length_after(unsigned first) {
  if (first < 0x40) return first;
  if (first < 0x80) return (first & 0x3fU) << 8U | in_.fixed<std::uint8_t>();
  expect(first <= 0x81, "a length has an unknown form");
  return values::load_big_endian(bytes(first == 0x80 ? 4 : 8));
}

std::uint64_t reader::length() { return length_after(in_.fixed<std::uint8_t>()); }

std::string_view reader::text() {
  switch (const unsigned first = in_.fixed<std::uint8_t>()) {
    case 0xc0: return keep(load_signed(bytes(1)));
    case 0xc1: return keep(load_signed(bytes(2)));
    case 0xc2: return keep(load_signed(bytes(4)));
    case 0xc3: return decompress();
    default: return bytes(length_after(first));
  }
}

std::string_view reader::decompress() {
  constexpr std::uint64_t best_ratio = 88;  // Three bytes of LZF stand for at most 264.
  const std::uint64_t packed_size = length();
  const std::uint64_t size = length();
  const std::string_view packed = bytes(packed_size);
  expect(size > 0 && size <= best_ratio * packed.size(), "a compressed text has a wrong length");
  if (size > max_text_bytes) refuse(flaw::too_large, {});
  if (!charge(size) || !charge(sizeof(std::string))) return {};
  std::string& unpacked = store_.emplace_back(size, '\0');
  expect(lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()), unpacked.data(),
                        static_cast<unsigned>(size)) == size,
         "a compressed text is corrupt");
  return ok() ? unpacked : std::string_view();
}

std::string_view reader::keep(std::int64_t number) {
  constexpr std::size_t block_bytes = 1024;
  const std::string digits = std::to_string(number);
  if (!charge(digits.size())) return {};
  if (digits_ == nullptr || digits_->size() + digits.size() > block_bytes) {
    digits_ = &store_.emplace_back();
    digits_->reserve(block_bytes);
  }
  digits_->append(digits);
  return std::string_view(*digits_).substr(digits_->size() - digits.size());
}

// Sorting takes no longer for texts that were chosen to collide, and the hashes spare it nearly
// every look at the texts.
void reader::expect_distinct(const texts& all, std::size_t stride, std::string_view otherwise) {
  using hashed = std::pair<std::size_t, const std::string_view*>;
  if (!charge(all.size() / stride * sizeof(hashed))) return;
  std::vector<hashed> order;
  order.reserve(all.size() / stride);
  for (std::size_t at = 0; at < all.size(); at += stride) {
    order.emplace_back(std::hash<std::string_view>()(all[at]), &all[at]);
  }
  const auto before = [](const hashed& left, const hashed& right) {
    return left.first != right.first ? left.first < right.first : *left.second < *right.second;
  };
  std::ranges::sort(order, before);
  expect(std::ranges::adjacent_find(order, std::not_fn(before)) == order.end(), otherwise);
}

}  // namespace slotwise::dump
