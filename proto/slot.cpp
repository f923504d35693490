// CRC-16/XMODEM of a key's hash tag, as the cluster specification defines it.
#include <slotwise/slot.hpp>

#include <array>

namespace slotwise {
namespace {

// tables[n][b] is the checksum of byte b followed by n zero bytes. With four of them, four input
// bytes cost one dependent step instead of four.
constexpr auto tables = [] {
  constexpr unsigned polynomial = 0x1021;
  std::array<std::array<std::uint16_t, 256>, 4> all{};
  for (unsigned byte = 0; byte < 256; ++byte) {
    unsigned crc = byte << 8U;
    for (auto& table : all) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc << 1U) ^ ((crc & 0x8000U) != 0 ? polynomial : 0);
      table[byte] = static_cast<std::uint16_t>(crc);
    }
  }
  return all;
}();

unsigned crc16(std::string_view text) noexcept {
  const auto at = [text](std::size_t i) -> unsigned { return static_cast<unsigned char>(text[i]); };
  unsigned crc = 0;
  std::size_t i = 0;
  for (; i + 4 <= text.size(); i += 4) {
    crc = tables[3][(crc >> 8U) ^ at(i)] ^ tables[2][(crc & 0xffU) ^ at(i + 1)] ^
          tables[1][at(i + 2)] ^ tables[0][at(i + 3)];
  }
  for (; i < text.size(); ++i) crc = ((crc << 8U) & 0xffffU) ^ tables[0][(crc >> 8U) ^ at(i)];
  return crc;
}

}  // namespace

std::string_view hash_tag(text_view key) noexcept { return proto::hash_tag_between(key, '{', '}'); }

std::string_view proto::hash_tag_between(std::string_view key, char opening,
                                         char closing) noexcept {
  const auto open = key.find(opening);
  if (open == std::string_view::npos) return key;
  const auto close = key.find(closing, open + 1);
  if (close == std::string_view::npos || close == open + 1) return key;
  return key.substr(open + 1, close - open - 1);
}

hash_slot slot_of(text_view key) noexcept {
  return static_cast<hash_slot>(crc16(hash_tag(key)) % slot_count);
}

}  // namespace slotwise
