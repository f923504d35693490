// Arithmetic on sets of slots.
#include "server/control/slot_set.hpp"

#include <algorithm>

namespace slotwise::control {
namespace {

slot_range between(std::size_t first, std::size_t last) {
  return {static_cast<hash_slot>(first), static_cast<hash_slot>(last)};
}

}  // namespace

slot_set joined(std::vector<slot_range> ranges, const std::vector<slot_range>& more) {
  ranges.insert(ranges.end(), more.begin(), more.end());
  std::ranges::sort(ranges, {}, &slot_range::first);
  slot_set set;
  for (const slot_range range : ranges) {
    if (set.empty() || to_index(range.first) > to_index(set.back().last) + 1) set.push_back(range);
    set.back().last = std::max(set.back().last, range.last);
  }
  return set;
}

slot_set without(const slot_set& set, const slot_set& removed) {
  slot_set left;
  auto hole = removed.begin();
  for (const slot_range range : set) {
    std::size_t from = to_index(range.first);
    while (hole != removed.end() && hole->last < range.first) ++hole;
    for (auto next = hole; next != removed.end() && next->first <= range.last; ++next) {
      if (to_index(next->first) > from) left.push_back(between(from, to_index(next->first) - 1));
      from = to_index(next->last) + 1;
    }
    if (from <= to_index(range.last)) left.push_back(between(from, to_index(range.last)));
  }
  return left;
}

slot_set shared_by(const slot_set& a, const slot_set& b) { return without(a, without(a, b)); }

slot_set first_slots(const slot_set& set, std::size_t count) {
  slot_set taken;
  for (const slot_range range : set) {
    if (count == 0) break;
    const std::size_t size = std::min(count, range.size());
    taken.push_back(between(to_index(range.first), to_index(range.first) + size - 1));
    count -= size;
  }
  return taken;
}

std::size_t size_of(const slot_set& set) noexcept {
  std::size_t total = 0;
  for (const slot_range range : set) total += range.size();
  return total;
}

std::string to_text(const slot_set& set) {
  std::string text;
  for (const slot_range range : set) {
    if (!text.empty()) text += ',';
    text += std::to_string(to_index(range.first));
    if (range.size() > 1) text += '-' + std::to_string(to_index(range.last));
  }
  return text;
}

}  // namespace slotwise::control
