// Writes each type in its plainest encoding. The server that takes it packs it as it is set up to.
#include <bit>
#include <string>
#include <utility>

#include "server/dump/crc64.hpp"
#include "server/dump/payload.hpp"
#include "server/dump/stream_layout.hpp"
#include "server/dump/type_code.hpp"
#include "server/dump/writer.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::dump {
namespace {
namespace encoding {

// With room for `all` and the footer, so that a large payload is never moved.
std::string start(type_code type, const texts& all, std::size_t extra_for_each = 0) {
  std::size_t bytes = 32;
  for (const std::string_view text : all) bytes += text.size() + 5 + extra_for_each;
  std::string out(1, static_cast<char>(type));
  out.reserve(bytes);
  return out;
}

std::string plain(type_code type, const texts& all, std::size_t per_element) {
  std::string out = start(type, all);
  append_length(out, all.size() / per_element);
  for (const std::string_view text : all) append_text(out, text);
  return out;
}

std::string of(const string_content& value) {
  std::string out = start(type_code::string, {value.text});
  append_text(out, value.text);
  return out;
}

std::string of(const list_content& value) { return plain(type_code::list, value.elements, 1); }
std::string of(const set_content& value) { return plain(type_code::set, value.members, 1); }
std::string of(const hash_content& value) {
  return plain(type_code::hash, value.names_and_values, 2);
}

std::string of(const sorted_set_content& value) {
  std::string out = start(type_code::sorted_set, value.members, sizeof(double));
  append_length(out, value.members.size());
  for (std::size_t at = 0; at < value.members.size(); ++at) {
    append_text(out, value.members[at]);
    values::append_fixed(out, std::bit_cast<std::uint64_t>(value.scores[at]));
  }
  return out;
}

std::string of(const stream_content& value) {
  std::string out = start(type_code::stream_with_counters, value.names_and_values);
  append_stream(out, value);
  return out;
}

}  // namespace encoding
}  // namespace

std::string encode(const content& value) {
  return seal(std::visit([](const auto& held) { return encoding::of(held); }, value));
}

std::string seal(std::string value, std::uint16_t version) {
  values::append_fixed(value, version);
  values::append_fixed(value, crc64(value));
  return value;
}

}  // namespace slotwise::dump
