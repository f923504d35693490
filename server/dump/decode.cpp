// Reads every encoding of a type into one content, and then checks what that type promises.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include <slotwise/proto/text.hpp>

#include "server/dump/crc64.hpp"
#include "server/dump/packed.hpp"
#include "server/dump/payload.hpp"
#include "server/dump/reader.hpp"
#include "server/dump/stream_layout.hpp"
#include "server/dump/type_code.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::dump {
namespace {
namespace decoding {

constexpr std::size_t footer_bytes = 10;
constexpr std::uint16_t newest_of_redis = 14;  // Redis 8.8.
constexpr std::uint16_t of_valkey_9 = 80;
constexpr std::string_view field_expiry = "a hash with field expiry";

using unpacker = void (*)(reader&, texts&);

template <int PerElement>
void unpack_plain(reader& in, texts& elements) {
  for (auto left = in.length(); left > 0 && in.ok(); --left) {
    for (int text = 0; text < PerElement; ++text) in.add(elements, in.text());
  }
}

void unpack_ziplists(reader& in, texts& elements) {
  for (auto left = in.length(); left > 0 && in.ok(); --left) unpack_ziplist(in, elements);
}

// A long element is a node of its own.
void unpack_listpacks(reader& in, texts& elements) {
  for (auto left = in.length(); left > 0 && in.ok(); --left) {
    const std::uint64_t kind = in.length();
    in.expect(kind == 1 || kind == 2, "a list has a node of an unknown kind");
    kind == 1 ? in.add(elements, in.text()) : unpack_listpack(in, elements);
  }
}

// Redis keeps this form when no field expires any longer.
void unpack_fields_with_expiry(reader& in, texts& elements) {
  in.bytes(8);  // The earliest expiry.
  for (listpack_reader pack(in); pack.more();) {
    in.add(elements, pack.text());
    in.add(elements, pack.text());
    if (pack.integer() != 0) in.refuse(flaw::unsupported, field_expiry);
  }
}

texts elements_by(unpacker unpack, reader& in, std::size_t per_element = 1) {
  texts elements;
  unpack(in, elements);
  in.expect(!elements.empty(), "the collection is empty");
  in.expect(elements.size() % per_element == 0, "the last element lacks its other half");
  return elements;
}

set_content read_set(unpacker unpack, reader& in) {
  set_content set{elements_by(unpack, in)};
  in.expect_distinct(set.members, 1, "a member comes twice");
  return set;
}

hash_content read_hash(unpacker unpack, reader& in) {
  hash_content hash{elements_by(unpack, in, 2)};
  in.expect_distinct(hash.names_and_values, 2, "a field comes twice");
  return hash;
}

// Not a number, if it is none.
double score_in(std::string_view text) noexcept {
  return proto::parse_number<double>(text).value_or(std::numeric_limits<double>::quiet_NaN());
}

double read_score(reader& in, type_code type) {
  if (type == type_code::sorted_set) return std::bit_cast<double>(load_signed(in.bytes(8)));
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (const std::uint64_t size = values::load_big_endian(in.bytes(1))) {
    case 253: return std::numeric_limits<double>::quiet_NaN();
    case 254: return infinity;
    case 255: return -infinity;
    default: return score_in(in.bytes(size));
  }
}

sorted_set_content read_sorted_set(reader& in, type_code type) {
  sorted_set_content set;
  if (type == type_code::sorted_set_listpack || type == type_code::sorted_set_ziplist) {
    const texts pairs = elements_by(
        type == type_code::sorted_set_listpack ? unpack_listpack : unpack_ziplist, in, 2);
    for (std::size_t at = 0; at < pairs.size() && in.ok(); at += 2) {
      in.add(set.members, pairs[at]);
      in.add(set.scores, score_in(pairs[at + 1]));
    }
  } else {
    for (auto left = in.length(); left > 0 && in.ok(); --left) {
      in.add(set.members, in.text());
      in.add(set.scores, read_score(in, type));
    }
    in.expect(!set.members.empty(), "the collection is empty");
  }
  in.expect(std::ranges::none_of(set.scores, [](double score) { return std::isnan(score); }),
            "a score is not a number");
  in.expect_distinct(set.members, 1, "a member comes twice");
  return set;
}

content unsupported(reader& in, std::string_view what) {
  in.refuse(flaw::unsupported, what);
  return {};
}

content read_content(reader& in, std::uint16_t version) {
  const std::uint64_t code = values::load_big_endian(in.bytes(1));
  const auto type = static_cast<type_code>(code);
  const auto unknown = [&] { return unsupported(in, "a value of type " + std::to_string(code)); };
  if (version == of_valkey_9 && type > type_code::hash_with_expiry) return unknown();
  switch (type) {
    using enum type_code;
    case string: return string_content{in.text()};
    case list: return list_content{elements_by(unpack_plain<1>, in)};
    case list_ziplist: return list_content{elements_by(unpack_ziplist, in)};
    case list_of_ziplists: return list_content{elements_by(unpack_ziplists, in)};
    case list_of_listpacks: return list_content{elements_by(unpack_listpacks, in)};
    case set: return read_set(unpack_plain<1>, in);
    case set_intset: return read_set(unpack_intset, in);
    case set_listpack: return read_set(unpack_listpack, in);
    case hash: return read_hash(unpack_plain<2>, in);
    case hash_ziplist: return read_hash(unpack_ziplist, in);
    case hash_listpack: return read_hash(unpack_listpack, in);
    case hash_listpack_with_expiry: return read_hash(unpack_fields_with_expiry, in);
    case sorted_set:
    case sorted_set_with_text_scores:
    case sorted_set_ziplist:
    case sorted_set_listpack: return read_sorted_set(in, type);
    case stream:
    case stream_with_counters:
    case stream_with_active_times:
    case stream_with_producers:
    case stream_with_releases: return read_stream(in, type);
    case hash_with_expiry:
    case early_hash_listpack_with_expiry:
    case hash_with_relative_expiry: return unsupported(in, field_expiry);
    case early_module:
    case module_value: return unsupported(in, "a module's value");
    case hash_zipmap: return unsupported(in, "a hash in the zipmap encoding");
    case array: return unsupported(in, "an array");
  }
  return unknown();
}

}  // namespace decoding
}  // namespace

std::variant<content, refusal> decode(std::string_view payload, text_store& store,
                                      std::size_t max_bytes) {
  if (payload.size() < decoding::footer_bytes) return refusal{flaw::checksum, {}};
  const std::size_t end = payload.size() - decoding::footer_bytes;
  const auto version = values::load_fixed<std::uint16_t>(&payload[end]);
  if (crc64(payload.substr(0, end + 2)) != values::load_fixed<std::uint64_t>(&payload[end + 2])) {
    return refusal{flaw::checksum, {}};
  }
  if (version > decoding::newest_of_redis && version != decoding::of_valkey_9) {
    return refusal{flaw::version, "RDB version " + std::to_string(version)};
  }
  reader in(payload.substr(0, end), store, max_bytes);
  content value = decoding::read_content(in, version);
  if (auto refused = in.finish()) return std::move(*refused);
  return value;
}

}  // namespace slotwise::dump
