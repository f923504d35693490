// Writing the commands on the bits of strings.
#include <slotwise/cmd/bitmaps.hpp>

#include "api/cmd/draft.hpp"

namespace slotwise {
namespace {

std::string_view keyword_of(bit_overflow rule) {
  if (rule == bit_overflow::wrap) return "WRAP";
  return rule == bit_overflow::saturate ? "SAT" : "FAIL";
}

}  // namespace

bitfield_steps::bitfield_steps() noexcept = default;

void bitfield_steps::add(std::string_view step, bit_field field) {
  words_.emplace_back(step);
  words_.push_back(field.sign_ + std::to_string(field.width_));
  words_.push_back(std::to_string(field.offset_));
}

bitfield_steps& bitfield_steps::change(std::string_view step, bit_field field, std::int64_t value,
                                       bit_overflow rule) {
  only_reads_ = false;
  words_.emplace_back("OVERFLOW");
  words_.emplace_back(keyword_of(rule));
  add(step, field);
  words_.push_back(std::to_string(value));
  return *this;
}

bitfield_steps& bitfield_steps::get(bit_field field) {
  add("GET", field);
  return *this;
}

bitfield_steps& bitfield_steps::set(bit_field field, std::int64_t value, bit_overflow rule) {
  return change("SET", field, value, rule);
}

bitfield_steps& bitfield_steps::incr_by(bit_field field, std::int64_t amount, bit_overflow rule) {
  return change("INCRBY", field, amount, rule);
}

void bitfield_steps::write(detail::draft& to) const { to.add(words_); }

namespace cmd {

using detail::draft_of;

command<bool> get_bit(text_view key, std::int64_t offset) {
  return draft_of<"GETBIT">(key, offset);
}

command<bool> set_bit(text_view key, std::int64_t offset, bool value) {
  return draft_of<"SETBIT">(key, offset, value ? 1 : 0);
}

command<std::int64_t> bit_count(text_view key) { return draft_of<"BITCOUNT">(key); }

command<std::int64_t> bit_count(text_view key, std::int64_t first, std::int64_t last,
                                bit_unit unit) {
  return draft_of<"BITCOUNT">(key, first, last).add_if(unit == bit_unit::bits, "BIT");
}

command<std::int64_t> bit_pos(text_view key, bool value, std::int64_t first_byte) {
  return draft_of<"BITPOS">(key, value ? 1 : 0, first_byte);
}

command<std::int64_t> bit_pos(text_view key, bool value, std::int64_t first, std::int64_t last,
                              bit_unit unit) {
  return draft_of<"BITPOS">(key, value ? 1 : 0, first, last).add_if(unit == bit_unit::bits, "BIT");
}

command<std::int64_t> bit_and(text_view destination, const key_list& keys) {
  return draft_of<"BITOP">("AND", destination, keys);
}

command<std::int64_t> bit_or(text_view destination, const key_list& keys) {
  return draft_of<"BITOP">("OR", destination, keys);
}

command<std::int64_t> bit_xor(text_view destination, const key_list& keys) {
  return draft_of<"BITOP">("XOR", destination, keys);
}

command<std::int64_t> bit_not(text_view destination, text_view key) {
  return draft_of<"BITOP">("NOT", destination, key);
}

command<std::vector<std::optional<std::int64_t>>> bitfield(text_view key,
                                                           const bitfield_steps& steps) {
  return detail::access::only_reads(steps) ? draft_of<"BITFIELD_RO">(key, steps)
                                           : draft_of<"BITFIELD">(key, steps);
}

}  // namespace cmd
}  // namespace slotwise
