// A field's value follows from its record and its number, but for a stamp at its start. Each update
// has a new stamp, since a server may skip a write that changes nothing.
#include "servers/ycsb.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <slotwise/resp/writer.hpp>

#include "servers/records.hpp"

namespace slotwise::bench {
namespace {

constexpr std::size_t stamp_bytes = 8;
constexpr std::uint64_t draws_per_record = 100 * ycsb_fields;

void append_record_key(std::string& out, std::uint64_t record) {
  std::array<char, key_bytes> key{'u', 's', 'e', 'r'};
  write_digits(std::span(key).subspan(4), record);
  resp::append_string(out, {key.data(), key.size()});
}

// With no stamp, as a reply may have it.
void append_field(std::string& out, std::uint64_t record, std::uint64_t field,
                  std::optional<std::uint64_t> stamp) {
  const std::array name{'f', 'i', 'e', 'l', 'd', static_cast<char>('0' + field)};
  resp::append_string(out, {name.data(), name.size()});
  std::array<char, ycsb_field_bytes> value{};
  write_value(value, record * ycsb_fields + field);
  const auto start = std::span(value).first(stamp_bytes);
  std::ranges::fill(start, dialogue::any_byte);
  if (stamp) write_digits(start, *stamp);
  resp::append_string(out, {value.data(), value.size()});
}

void start_record_command(std::string& out, std::string_view name, std::uint64_t record,
                          std::size_t fields) {
  resp::append_header(out, '*', static_cast<std::int64_t>(2 + 2 * fields));
  resp::append_string(out, name);
  append_record_key(out, record);
}

}  // namespace

traffic ycsb_filling(std::uint64_t records) {
  const auto request = [](std::uint64_t record, std::string& out) {
    start_record_command(out, "HSET", record, ycsb_fields);
    for (std::size_t field = 0; field < ycsb_fields; ++field) append_field(out, record, field, 0);
  };
  const auto reply = [](std::uint64_t, std::string& out) {
    resp::append_header(out, ':', ycsb_fields);
  };
  return {.what = verb::other, .keys = records, .other = {request, reply}};
}

// One draw chooses the record, whether to update it, and the field.
traffic ycsb_mix(std::uint64_t records, unsigned updates_percent) {
  const auto updates = [=](std::uint64_t draw) { return draw % 100 < updates_percent; };
  const auto request = [updates, stamp = std::uint64_t{0}](std::uint64_t draw,
                                                           std::string& out) mutable {
    const std::uint64_t record = draw / draws_per_record;
    if (!updates(draw)) return start_record_command(out, "HGETALL", record, 0);
    start_record_command(out, "HSET", record, 1);
    append_field(out, record, draw / 100 % ycsb_fields, ++stamp);
  };
  const auto reply = [updates](std::uint64_t draw, std::string& out) {
    if (updates(draw)) return resp::append_header(out, ':', 0);
    resp::append_header(out, '*', 2 * ycsb_fields);
    for (std::size_t field = 0; field < ycsb_fields; ++field) {
      append_field(out, draw / draws_per_record, field, std::nullopt);
    }
  };
  return {.what = verb::other, .keys = records * draws_per_record, .other = {request, reply}};
}

}  // namespace slotwise::bench
