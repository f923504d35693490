// Makes any bytes fit to be a label's value. Quotes and backslashes are the serializer's job.
#include "label_text.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <slotwise/proto/text.hpp>

namespace slotwise::detail {
namespace {

/// The length of the multi-byte character that `text` starts with, or 0 if it starts with anything
/// else, or with a control character.
std::size_t wide_character_bytes(std::string_view text) {
  // Below these, a sequence of 2, 3 or 4 bytes is overlong or is a control character.
  constexpr std::array<char32_t, 3> least = {0xa0, 0x800, 0x10000};

  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;

  char32_t point = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::countl_one(byte) != 1) return 0;
    point = (point << 6U) | (byte & 0x3fU);
  }
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point >= least.at(length - 2) && point <= 0x10ffff && !surrogate ? length : 0;
}

}  // namespace

std::string label_text(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t wide = wide_character_bytes(text);
    const auto character = text.substr(0, std::max<std::size_t>(wide, 1));
    safe += wide > 0 ? std::string(character) : proto::printable(character);
    text.remove_prefix(character.size());
  }
  return safe;
}

}  // namespace slotwise::detail
