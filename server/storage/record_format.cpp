// Encoding entries and bodies, and the digest of a key.
#include "server/storage/record_format.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include <algorithm>
#include <numeric>

#include "server/storage/bytes.hpp"

namespace slotwise::storage {
namespace {

// An entry's first byte.
constexpr unsigned kind_mask = 0x07;
constexpr unsigned expires_bit = 0x08;
constexpr unsigned paged_bit = 0x10;
constexpr unsigned more_bit = 0x20;
constexpr unsigned carried_bit = 0x40;
constexpr unsigned unused_bit = 0x80;

std::uint32_t body_checksum(std::string_view bytes, record_id id) noexcept {
  return static_cast<std::uint32_t>(
      checksum(bytes.substr(body::checksum_bytes), scramble(id.high) + id.low));
}

bool makes_sense(const entry& what, std::uint32_t segment_bytes) noexcept {
  if (to_index(what.slot) >= slot_count) return false;
  if (std::uint64_t{what.body_offset} + what.body_bytes > segment_bytes) return false;
  const bool has_body = what.body_bytes >= body::header_bytes && what.body_bytes <= body::max_bytes;
  const bool plain = what.info == key_info();
  switch (what.kind) {
    case record_kind::value: return has_body && static_cast<unsigned>(what.info.type) <= max_type;
    case record_kind::page: return has_body && plain && what.id.high != 0;
    case record_kind::tombstone: return what.body_bytes == 0 && plain;
    case record_kind::voiding: {
      const auto range = voiding::from(what);
      return what.body_bytes == 0 && plain && range.stride > 0 && range.last < slot_count;
    }
  }
  return false;
}

}  // namespace

record_id id_of_key(std::string_view key, const digest_key& secret) noexcept {
  std::array<char, crypto_shorthash_siphashx24_BYTES> digest{};
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(digest.data()),
                              reinterpret_cast<const unsigned char*>(key.empty() ? "" : key.data()),
                              key.size(), secret.data());
  record_id id;
  unpack(digest.data(), id.high, id.low);
  return id;
}

char* encode(char* out, const entry& what) noexcept {
  const bool expires = what.info.expires_at != never;
  const bool paged = what.info.object != object_id::none;
  const auto first = static_cast<std::uint8_t>(
      static_cast<unsigned>(what.kind) | (expires ? expires_bit : 0) | (paged ? paged_bit : 0) |
      (what.more ? more_bit : 0) | (what.carried ? carried_bit : 0));
  out = pack(out, first, what.info.type, what.slot, what.body_offset, what.body_bytes, what.id.low,
             what.id.high);
  if (expires) out = pack(out, what.info.expires_at);
  if (paged) out = pack(out, what.info.object);
  if (what.deletes()) out = pack(out, what.horizon);
  return out;
}

std::optional<entry> decode_entry(std::string_view bytes, std::uint32_t segment_bytes) noexcept {
  if (bytes.size() < entry::min_bytes) return std::nullopt;
  entry what;
  std::uint8_t first = 0;
  const char* in = unpack(bytes.data(), first, what.info.type, what.slot, what.body_offset,
                          what.body_bytes, what.id.low, what.id.high);
  what.kind = static_cast<record_kind>(first & kind_mask);
  what.more = (first & more_bit) != 0;
  what.carried = (first & carried_bit) != 0;
  const bool expires = (first & expires_bit) != 0;
  const bool paged = (first & paged_bit) != 0;
  const std::size_t size = entry_bytes(expires, paged) + (what.deletes() ? 8 : 0);
  if ((first & unused_bit) != 0 || bytes.size() < size) return std::nullopt;
  if (expires) in = unpack(in, what.info.expires_at);
  if (paged) in = unpack(in, what.info.object);
  if (what.deletes()) unpack(in, what.horizon);
  if (what.encoded_bytes() != size || !makes_sense(what, segment_bytes)) return std::nullopt;
  return what;
}

entry tombstone(hash_slot slot, record_id id, generation horizon) noexcept {
  return {.kind = record_kind::tombstone, .slot = slot, .id = id, .horizon = horizon};
}

voiding voiding::from(const entry& stored) noexcept {
  return {.first = to_index(stored.slot),
          .last = stored.id.high & 0xffffU,
          .stride = (stored.id.high >> 16U) & 0xffffU,
          .before = {stored.horizon, stored.id.low}};
}

entry voiding::to_entry() const noexcept {
  return {.kind = record_kind::voiding,
          .slot = static_cast<hash_slot>(first),
          .id = {last | (stride << 16U), before.offset},
          .horizon = before.segment};
}

std::optional<voiding> voiding::share_of(std::size_t worker, std::size_t workers) const noexcept {
  for (std::size_t slot = first, tried = 0; slot <= last && tried < workers; ++tried) {
    if (slot % workers == worker) {
      return voiding{slot, last, std::min(std::lcm(stride, workers), slot_count), before};
    }
    slot += stride;
  }
  return std::nullopt;
}

void body::encode(char* out, record_id id) const noexcept {
  char* const key_at = pack(out + checksum_bytes, static_cast<std::uint32_t>(key.size()));
  copy_bytes(value, copy_bytes(key, key_at));
  pack(out, body_checksum({out, encoded_bytes()}, id));
}

body body::split(std::string_view bytes) noexcept {
  std::uint32_t key_bytes = 0;
  unpack(bytes.data() + checksum_bytes, key_bytes);
  bytes.remove_prefix(header_bytes);
  const std::string_view key = bytes.substr(0, key_bytes);
  return {key, bytes.substr(key.size())};
}

bool body::is_intact(std::string_view bytes, record_id id) noexcept {
  std::uint32_t stored = 0;
  unpack(bytes.data(), stored);
  return stored == body_checksum(bytes, id);
}

}  // namespace slotwise::storage
