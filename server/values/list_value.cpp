// A packed list is its elements from the head, each after its size.
#include "server/values/list_value.hpp"

#include <algorithm>
#include <utility>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {

// Right for sizes below 16 KiB, and no larger element is ever packed.
std::size_t packed_list_bytes(std::span<const std::string_view> elements) noexcept {
  std::size_t bytes = 0;
  for (const std::string_view each : elements) bytes += each.size() + (each.size() < 0x80 ? 1 : 2);
  return bytes;
}

}  // namespace

list_value::list_value(storage::transaction& data, const std::optional<storage::record>& stored)
    : data_(data) {
  if (!stored) return;
  info_ = stored->info;
  decoder in(stored->value);
  if (info_.object != storage::object_id::none) {
    paged_.emplace(data, info_.object, in);
    return;
  }
  while (!in.rest().empty()) packed_.push_back(in.sized());
  if (!in.intact() || packed_.empty()) data.fail_as_unreadable();
}

void list_value::visit(std::uint64_t first, std::uint64_t count, const blob_visitor& visitor,
                       direction way) const {
  if (paged_) return paged_->visit(first, count, visitor, way);
  if (first >= size()) return;
  count = std::min(count, size() - first);
  for (std::uint64_t done = 0; done < count; ++done) {
    visitor(blob(packed_[first + (way == direction::forward ? done : count - 1 - done)]));
  }
}

void list_value::search(std::string_view wanted, direction way, std::uint64_t count,
                        const std::function<bool(std::uint64_t)>& found) const {
  count = std::min(count, size());
  std::uint64_t done = 0;
  std::string joined;
  const auto look_at = [&](const blob& element) {
    const std::uint64_t rank = way == direction::forward ? done : size() - 1 - done;
    ++done;
    return element.size() != wanted.size() || element.view(joined) != wanted || found(rank);
  };
  const std::uint64_t first = way == direction::forward ? 0 : size() - count;
  if (paged_) return paged_->walk(first, count, way, look_at);
  bool goes_on = true;
  visit(first, count, [&](const blob& element) { goes_on = goes_on && look_at(element); }, way);
}

bool list_value::has_room_for(std::span<const std::string_view> elements) const noexcept {
  return packed_.size() + elements.size() <= max_packed_elements &&
         packed_list_bytes(packed_) + packed_list_bytes(elements) <= storage::max_piece_bytes;
}

void list_value::insert(std::uint64_t rank, std::span<const std::string_view> elements) {
  if (elements.empty() || rank > size()) return;
  changed_ = true;
  if (!paged_ && has_room_for(elements)) {
    auto at =
        packed_.insert(packed_.begin() + static_cast<std::ptrdiff_t>(rank), elements.size(), {});
    for (const std::string_view element : elements) *at++ = added_.emplace_front(element);
    return;
  }
  if (!paged_) {
    info_.object = paged_.emplace(data_).object();
    paged_->insert(0, std::exchange(packed_, {}));
  }
  paged_->insert(rank, elements);
}

void list_value::replace(std::uint64_t rank, std::string_view element) {
  if (rank >= size()) return;
  changed_ = true;
  if (paged_) return paged_->replace(rank, element);
  erase(rank, 1);
  insert(rank, {&element, 1});
}

void list_value::erase(std::uint64_t first, std::uint64_t count) {
  if (first >= size() || count == 0) return;
  changed_ = true;
  count = std::min(count, size() - first);
  if (count == size()) return clear();
  if (paged_) return paged_->erase(first, count);
  const auto from = packed_.begin() + static_cast<std::ptrdiff_t>(first);
  packed_.erase(from, from + static_cast<std::ptrdiff_t>(count));
}

void list_value::erase_each(std::span<const std::uint64_t> ranks) {
  if (ranks.empty()) return;
  changed_ = true;
  if (ranks.size() == size()) return clear();
  if (paged_) return paged_->erase_each(ranks);
  for (std::size_t left = ranks.size(); left > 0; --left) erase(ranks[left - 1], 1);
}

// The store frees the pages of an object that no key names.
void list_value::clear() {
  packed_.clear();
  paged_.reset();
  info_.object = storage::object_id::none;
}

void list_value::save(std::string_view key) {
  if (!changed_ || data_.incomplete()) return;
  if (size() == 0) {
    data_.erase(key);
    return;
  }
  std::string bytes = paged_ ? paged_->save() : std::string();
  bytes.reserve(packed_list_bytes(packed_));
  for (const std::string_view element : packed_) append_sized(bytes, element);
  data_.put(key, info_, bytes);
}

}  // namespace slotwise::values
