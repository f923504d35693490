// Commands on the bits of strings. Each is named for the server's command, and its documentation
// applies.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise {

/// What the ends of a range count. Both ends are included, and negative ones count from the back.
enum class bit_unit : std::uint8_t { bytes, bits };

/// An integer within a string.
class bit_field {
public:
  /// Up to 64 bits wide if it is signed, and 63 if not.
  static bit_field signed_at(std::int64_t bit_offset, int width) noexcept {
    return {'i', bit_offset, width};
  }
  static bit_field unsigned_at(std::int64_t bit_offset, int width) noexcept {
    return {'u', bit_offset, width};
  }

private:
  friend class bitfield_steps;

  bit_field(char sign, std::int64_t offset, int width) noexcept
      : offset_(offset), width_(width), sign_(sign) {}

  std::int64_t offset_;
  int width_;
  char sign_;
};

/// What a step does with a value that its field cannot hold.
enum class bit_overflow : std::uint8_t { wrap, saturate, fail };

/// What one bitfield command does, in order. Each step has an answer: get the value, set the old
/// value, and incr_by the new one. A step that overflows with `fail` gives nothing.
class bitfield_steps {
public:
  bitfield_steps() noexcept;

  bitfield_steps& get(bit_field field);
  bitfield_steps& set(bit_field field, std::int64_t value, bit_overflow rule = bit_overflow::wrap);
  bitfield_steps& incr_by(bit_field field, std::int64_t amount,
                          bit_overflow rule = bit_overflow::wrap);

private:
  friend struct detail::access;
  friend class detail::draft;
  void write(detail::draft& to) const;
  void add(std::string_view step, bit_field field);
  bitfield_steps& change(std::string_view step, bit_field field, std::int64_t value,
                         bit_overflow rule);

  std::vector<std::string> words_;
  bool only_reads_ = true;
};

namespace cmd {

command<bool> get_bit(text_view key, std::int64_t offset);
/// Gives the bit before.
command<bool> set_bit(text_view key, std::int64_t offset, bool value);

/// How many bits are set.
command<std::int64_t> bit_count(text_view key);
command<std::int64_t> bit_count(text_view key, std::int64_t first, std::int64_t last,
                                bit_unit unit = bit_unit::bytes);

/// The offset of the first bit that equals `value`, or -1. Without a `last`, the string counts as
/// followed by clear bits.
command<std::int64_t> bit_pos(text_view key, bool value, std::int64_t first_byte = 0);
command<std::int64_t> bit_pos(text_view key, bool value, std::int64_t first, std::int64_t last,
                              bit_unit unit = bit_unit::bytes);

/// BITOP. These store the result, and give its length in bytes. All keys must share a slot.
command<std::int64_t> bit_and(text_view destination, const key_list& keys);
command<std::int64_t> bit_or(text_view destination, const key_list& keys);
command<std::int64_t> bit_xor(text_view destination, const key_list& keys);
command<std::int64_t> bit_not(text_view destination, text_view key);

/// Steps that only read are sent as BITFIELD_RO, which a replica can serve.
command<std::vector<std::optional<std::int64_t>>> bitfield(text_view key,
                                                           const bitfield_steps& steps);

}  // namespace cmd
}  // namespace slotwise
