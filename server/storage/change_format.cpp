// Writing and reading the effects of a change.
#include "server/storage/change_format.hpp"

#include <array>

#include "server/storage/bytes.hpp"

namespace slotwise::storage {
namespace {

// A kind, a type, two sizes, an expiry and an object. A page has its number in place of the expiry,
// and a voiding its slots in place of the object.
constexpr std::size_t effect_header_bytes = 1 + 1 + 2 + 4 + 8 + 8;

}  // namespace

effect effect::of(const entry& record, const body& content) noexcept {
  if (record.kind == record_kind::value) {
    return {.info = record.info, .key = content.key, .value = content.value};
  }
  return {.what = kind::put_page,
          .info = {.object = object_id{record.id.high}},
          .page = record.id.low,
          .value = content.value};
}

void effect::append_to(std::string& change) const {
  const std::int64_t number = what == kind::put_page ? page : info.expires_at;
  const std::uint64_t subject = what == kind::void_slots
                                    ? slots.first | slots.last << 16U | slots.stride << 32U
                                    : static_cast<std::uint64_t>(info.object);
  std::array<char, effect_header_bytes> header{};
  pack(header.data(), what, info.type, static_cast<std::uint16_t>(value.size()),
       static_cast<std::uint32_t>(key.size()), number, subject);
  change.append(header.data(), header.size()).append(key).append(value);
}

std::optional<effect> effect::take_from(std::string_view& change) noexcept {
  if (change.size() < effect_header_bytes) return std::nullopt;
  effect next;
  std::uint16_t value_bytes = 0;
  std::uint32_t key_bytes = 0;
  std::int64_t number = 0;
  std::uint64_t subject = 0;
  unpack(change.data(), next.what, next.info.type, value_bytes, key_bytes, number, subject);
  const std::string_view rest = change.substr(effect_header_bytes);
  if (key_bytes > max_key_bytes || value_bytes > max_piece_bytes ||
      key_bytes + value_bytes > rest.size() || static_cast<unsigned>(next.info.type) > max_type) {
    return std::nullopt;
  }
  next.key = rest.substr(0, key_bytes);
  next.value = rest.substr(key_bytes, value_bytes);
  next.info.object = object_id{subject};

  bool sound = false;
  switch (next.what) {
    case kind::put: next.info.expires_at = number; [[fallthrough]];
    case kind::erase:
    case kind::erase_owner: sound = true; break;
    case kind::put_page:
      next.page = static_cast<std::uint32_t>(number);
      sound = subject != 0 && next.page == number;
      break;
    case kind::void_slots:
      next.slots = {subject & 0xffffU, subject >> 16U & 0xffffU, subject >> 32U};
      sound = next.slots.last < slot_count && next.slots.stride - 1 < slot_count;
      break;
  }
  if (!sound) return std::nullopt;
  change = rest.substr(key_bytes + value_bytes);
  return next;
}

}  // namespace slotwise::storage
