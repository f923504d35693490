// Packing records, and finding them again in a link's frames.
#include "server/replication/records.hpp"

#include <algorithm>
#include <utility>

#include "server/storage/bytes.hpp"

namespace slotwise::replication {
namespace {

constexpr hash_slot no_slot{0xffff};

/// Moves bytes from `input` until `text` has `size`. False if there are too few.
bool fill_to(std::string& text, std::size_t size, std::string_view& input) {
  const std::string_view part = input.substr(0, size - std::min(size, text.size()));
  text += part;
  input.remove_prefix(part.size());
  return text.size() >= size;
}

}  // namespace

std::array<char, record_header::bytes> record_header::packed() const noexcept {
  std::array<char, bytes> out{};
  storage::pack(out.data(), static_cast<std::uint32_t>(change_bytes), slot.value_or(no_slot));
  return out;
}

record_header record_header::of(std::string_view from) noexcept {
  std::uint32_t size = 0;
  hash_slot slot{};
  storage::unpack(from.data(), size, slot);
  return {size, slot == no_slot ? std::nullopt : std::optional(slot)};
}

bool record_header::sound() const noexcept {
  return change_bytes <= max_change_bytes && (!slot || to_index(*slot) < slot_count);
}

std::string make_record(std::optional<hash_slot> slot, std::string_view change) {
  const auto header = record_header{change.size(), slot}.packed();
  std::string record;
  record.reserve(header.size() + change.size());
  record.append(header.data(), header.size()).append(change);
  return record;
}

std::optional<record_assembler::record> record_assembler::next(std::string_view& input) {
  const bool in_place = begun_.empty() && input.size() >= record_header::bytes;
  if (malformed_ || (!in_place && !fill_to(begun_, record_header::bytes, input))) return {};
  const record_header header = record_header::of(in_place ? input : begun_);
  malformed_ = !header.sound();
  if (malformed_) return {};

  const std::size_t size = header.record_bytes();
  if (in_place && input.size() >= size) {
    return record{header.slot, std::exchange(input, input.substr(size)).substr(0, size)};
  }
  begun_.reserve(size);
  if (!fill_to(begun_, size, input)) return {};
  auto whole = std::make_shared<const std::string>(std::exchange(begun_, {}));
  return record{header.slot, *whole, whole};
}

void slot_filter::pass(std::string_view input, std::string& out) {
  while (!input.empty()) {
    if (left_ == 0) {
      if (!fill_to(header_, record_header::bytes, input)) return;
      const record_header header = record_header::of(header_);
      left_ = header.change_bytes;
      keeping_ = header.slot && wanted_[to_index(*header.slot)];
      if (keeping_) out += header_;
      header_.clear();
    }
    const std::string_view part = input.substr(0, left_);
    if (keeping_) out += part;
    left_ -= part.size();
    input.remove_prefix(part.size());
  }
}

}  // namespace slotwise::replication
