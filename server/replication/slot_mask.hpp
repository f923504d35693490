// Any choice of slots as a bit for each, and the ranges that make it up.
#pragma once

#include <bitset>
#include <span>
#include <vector>

#include <slotwise/slot.hpp>

namespace slotwise::replication {

using slot_mask = std::bitset<slot_count>;

inline constexpr slot_range every_slot{hash_slot{0}, hash_slot{slot_count - 1}};

inline slot_mask mask_of(std::span<const slot_range> ranges) {
  slot_mask slots;
  for (const slot_range range : ranges) {
    for (std::size_t slot = to_index(range.first); slot <= to_index(range.last); ++slot) {
      slots.set(slot);
    }
  }
  return slots;
}

/// Ascending, and joined where they touch.
inline std::vector<slot_range> ranges_of(const slot_mask& slots) {
  std::vector<slot_range> ranges;
  for (std::size_t index = 0; index < slot_count; ++index) {
    if (!slots[index]) continue;
    const auto slot = static_cast<hash_slot>(index);
    if (index == 0 || !slots[index - 1]) ranges.push_back({slot, slot});
    ranges.back().last = slot;
  }
  return ranges;
}

}  // namespace slotwise::replication
