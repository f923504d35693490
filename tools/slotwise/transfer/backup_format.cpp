// Encoding and decoding a backup's blocks.
#include "transfer/backup_format.hpp"

#include <stdexcept>

#include <xxhash.h>
#include <nlohmann/json.hpp>

#include "json_output.hpp"
#include "transfer/file_bytes.hpp"

namespace slotwise::program::transfer {
namespace {

void append_varint(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) out += static_cast<char>(number | 0x80U);
  out += static_cast<char>(number);
}

void append_text(std::string& out, std::string_view text) {
  append_varint(out, text.size());
  out += text;
}

class body_parser {
public:
  explicit body_parser(std::string_view body) noexcept : rest_(body) {}

  bool at_end() const noexcept { return rest_.empty(); }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1).front());
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw std::invalid_argument("a number is too long");
  }

  std::string text() { return std::string(take(number())); }

  piece next_piece() {
    piece next{static_cast<part>(take(1).front()), {}};
    for (std::uint64_t words = number(); words > 0; --words) next.words.push_back(text());
    try {
      if (next.rows().empty()) throw std::invalid_argument("a piece of a value is empty");
    } catch (const bad_result_access& malformed) {
      throw std::invalid_argument(malformed.what());
    }
    return next;
  }

private:
  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) throw std::invalid_argument("a block ends within a value");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace

std::uint64_t body_checksum(std::string_view body) noexcept {
  return XXH3_64bits(body.data(), body.size());
}

std::string encode_block_header(block_kind kind, std::string_view body, std::uint64_t seed) {
  std::string bytes;
  append_fixed(bytes, static_cast<std::uint64_t>(kind));
  append_fixed(bytes, body.size());
  append_fixed(bytes, body_checksum(body));
  append_fixed(bytes, XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
  return bytes;
}

std::optional<block_header> decode_block_header(std::string_view bytes, std::uint64_t seed) {
  if (fixed_at(bytes, 24) != XXH3_64bits_withSeed(bytes.data(), 24, seed)) return std::nullopt;
  return block_header{static_cast<block_kind>(fixed_at(bytes, 0)), fixed_at(bytes, 8),
                      fixed_at(bytes, 16)};
}

void encode_piece(std::string& out, const piece& next) {
  out += static_cast<char>(next.what);
  append_varint(out, next.words.size());
  for (const std::string& word : next.words) append_text(out, word);
}

void encode_record(std::string& out, const record& value) {
  append_text(out, value.key);
  append_text(out, value.type);
  append_varint(out, static_cast<std::uint64_t>(value.expires_at_ms));
  append_varint(out, value.pieces.size());
  for (const piece& next : value.pieces) encode_piece(out, next);
}

piece decode_piece(std::string_view body) { return body_parser(body).next_piece(); }

std::vector<record> decode_records(std::string_view body) {
  std::vector<record> group;
  for (body_parser in(body); !in.at_end();) {
    record& value = group.emplace_back();
    value.key = in.text();
    value.type = in.text();
    value.expires_at_ms = static_cast<std::int64_t>(in.number());
    if (!value.exists() || value.expires_at_ms < 0) {
      throw std::invalid_argument("a key has no type, or an impossible expiry");
    }
    for (std::uint64_t pieces = in.number(); pieces > 0; --pieces) {
      value.pieces.push_back(in.next_piece());
    }
  }
  return group;
}

std::string encode_summary(const backup_summary& summary) {
  const json document{{"engine", summary.engine},
                      {"started_at_ms", summary.started_at_ms},
                      {"finished_at_ms", summary.finished_at_ms},
                      {"keys", summary.keys},
                      {"failed_keys", summary.failed_keys},
                      {"hashes_with_field_expiry", summary.hashes_with_field_expiry},
                      {"types", summary.types}};
  return document.dump(-1, ' ', true, json::error_handler_t::replace);
}

backup_summary decode_summary(std::string_view body) {
  try {
    const json document = json::parse(body);
    return {.engine = document.at("engine"),
            .started_at_ms = document.at("started_at_ms"),
            .finished_at_ms = document.at("finished_at_ms"),
            .keys = document.at("keys"),
            .failed_keys = document.at("failed_keys"),
            .hashes_with_field_expiry = document.at("hashes_with_field_expiry"),
            .types = document.at("types").get<type_census>()};
  } catch (const json::exception&) {
    throw std::invalid_argument("its summary is malformed");
  }
}

}  // namespace slotwise::program::transfer
