// The keys and values of the server benchmark. Each follows from its number, so none is stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace slotwise::bench {

/// SplitMix64, which takes about a nanosecond a word.
class random_words {
public:
  explicit random_words(std::uint64_t seed) noexcept : state_(seed) {}

  std::uint64_t operator()() noexcept {
    std::uint64_t word = state_ += 0x9E3779B97F4A7C15;
    word = (word ^ (word >> 30U)) * 0xBF58476D1CE4E5B9;
    word = (word ^ (word >> 27U)) * 0x94D049BB133111EB;
    return word ^ (word >> 31U);
  }

private:
  std::uint64_t state_;
};

inline constexpr std::size_t key_bytes = 16;

/// Fills `digits` with the decimal `number`, behind leading zeros.
inline void write_digits(std::span<char> digits, std::uint64_t number) noexcept {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, number /= 10) {
    *digit = static_cast<char>('0' + number % 10);
  }
}

/// Fills `value` with bytes that do not compress, and that no other key's value shares.
inline void write_value(std::span<char> value, std::uint64_t key) noexcept {
  random_words next(random_words{key}());
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= value.size(); at += sizeof word) {
    word = next();
    std::memcpy(&value[at], &word, sizeof word);
  }
  for (; at < value.size(); ++at) value[at] = static_cast<char>(next());
}

}  // namespace slotwise::bench
