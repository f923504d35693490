// Takes eight bytes at a step, with a table for each of their places.
#include "server/dump/crc64.hpp"

#include <array>
#include <cstddef>

#include "server/values/encoding.hpp"

namespace slotwise::dump {
namespace {

constexpr auto crc_tables = [] {
  constexpr std::uint64_t polynomial = 0x95ac9329ac4bc9b5;
  std::array<std::array<std::uint64_t, 256>, 8> tables{};
  for (std::size_t byte = 0; byte < 256; ++byte) {
    std::uint64_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * polynomial);
      table[byte] = crc;
    }
  }
  return tables;
}();

}  // namespace

std::uint64_t crc64(std::string_view bytes) noexcept {
  std::uint64_t crc = 0;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t word = crc ^ values::load_fixed<std::uint64_t>(bytes.data());
    crc = 0;
    for (std::size_t at = 0; at < 8; ++at) crc ^= crc_tables[7 - at][word >> (8 * at) & 0xffU];
  }
  for (const char byte : bytes) {
    crc = (crc >> 8U) ^ crc_tables[0][(crc ^ static_cast<unsigned char>(byte)) & 0xffU];
  }
  return crc;
}

}  // namespace slotwise::dump
