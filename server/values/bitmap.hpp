// A string taken as bits, of which the first is the top bit of its first byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::values {

/// The bits from `first` up to `end`, which lie within their string.
struct bit_range {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// How many are set.
std::uint64_t count_bits(const string_value& text, bit_range range);

/// The place of the first that equals `bit`. Reads about twice as far as it has to at most.
std::optional<std::uint64_t> find_bit(const string_value& text, bit_range range, bool bit);

enum class bit_operation : std::uint8_t { in_all, in_any, in_odd, in_none };

/// As long as the longest of `texts`. Zeros stand for what the others lack.
std::string combine_bits(bit_operation operation, std::span<const string_value> texts);

/// Up to 64 bits in a row.
struct bit_field {
  std::uint64_t offset = 0;
  unsigned width = 1;
};

/// Lasts for one attempt, and gathers its changes until `save`. Bits beyond the string's end are 0,
/// and so seem those that are not at hand.
class bitmap {
public:
  bitmap(storage::transaction& data, const string_value& text) : data_(data), text_(text) {}

  std::uint64_t get(bit_field field) const;

  /// To the low bits of `number`. The string grows to hold the field.
  void set(bit_field field, std::uint64_t number);

  /// Writes the pages that have changed. `key` is the one that the string was read from.
  void save(std::string_view key);

private:
  unsigned byte_at(std::size_t offset) const;

  storage::transaction& data_;
  string_value text_;
  std::map<std::size_t, char> changed_;
};

}  // namespace slotwise::values
