// Sets of slots, as lists of ranges.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <slotwise/slot.hpp>

namespace slotwise::control {

/// In order, with no two ranges that overlap or touch.
using slot_set = std::vector<slot_range>;

/// Takes ranges in any order.
slot_set joined(std::vector<slot_range> ranges, const std::vector<slot_range>& more = {});
slot_set without(const slot_set& set, const slot_set& removed);
slot_set shared_by(const slot_set& a, const slot_set& b);
slot_set first_slots(const slot_set& set, std::size_t count);
std::size_t size_of(const slot_set& set) noexcept;

/// As in `0-99,200`.
std::string to_text(const slot_set& set);

}  // namespace slotwise::control
