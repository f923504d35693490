// The numbers and texts that stored values are made of.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise::values {

/// Little-endian, as all that is named `fixed`.
template <std::unsigned_integral Number>
void store_fixed(char* at, Number number) noexcept {
  for (std::size_t i = 0; i < sizeof number; ++i) at[i] = static_cast<char>(number >> (8 * i));
}

template <std::unsigned_integral Number>
Number load_fixed(const char* at) noexcept {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < sizeof(Number); ++i) {
    number |= std::uint64_t{static_cast<unsigned char>(at[i])} << (8 * i);
  }
  return static_cast<Number>(number);
}

template <std::unsigned_integral Number>
void append_fixed(std::string& out, Number number) {
  out.resize(out.size() + sizeof number);
  store_fixed(&out[out.size() - sizeof number], number);
}

/// The low `size` bytes of `number`, the highest first, so that they sort as the numbers do.
inline void append_big_endian(std::string& out, std::uint64_t number, std::size_t size) {
  for (; size > 0; --size) out.push_back(static_cast<char>(number >> (8 * (size - 1))));
}

/// Of up to eight bytes.
inline std::uint64_t load_big_endian(std::string_view bytes) noexcept {
  std::uint64_t number = 0;
  for (const char byte : bytes) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

/// Seven bits to a byte, the lowest first. The top bit says that more follow.
inline void append_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out.push_back(static_cast<char>(number | 0x80U));
  out.push_back(static_cast<char>(number));
}

inline void append_sized(std::string& out, std::string_view text) {
  append_varint(out, text.size());
  out.append(text);
}

/// Takes stored bytes apart. Where they fall short it gives zeros and empty texts, and is no
/// longer `intact`, so that one check at the end will do.
class decoder {
public:
  explicit decoder(std::string_view bytes) noexcept : rest_(bytes) {}

  bool intact() const noexcept { return intact_; }
  bool finished() const noexcept { return intact_ && rest_.empty(); }
  std::string_view rest() const noexcept { return rest_; }

  std::string_view bytes(std::uint64_t size) noexcept {
    if (size > rest_.size()) {
      fail();
      return {};
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <std::unsigned_integral Number>
  Number fixed() noexcept {
    const std::string_view taken = bytes(sizeof(Number));
    return taken.empty() ? 0 : load_fixed<Number>(taken.data());
  }

  std::uint64_t varint() noexcept {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    fail();
    return 0;
  }

  std::string_view sized() noexcept { return bytes(varint()); }

  /// For a caller that finds what it took out of range.
  void fail() noexcept {
    intact_ = false;
    rest_ = {};
  }

private:
  std::string_view rest_;
  bool intact_ = true;
};

}  // namespace slotwise::values
