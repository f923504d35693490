// Walking a partition's keys in the order of their slots and digests.
#include <algorithm>

#include "server/storage/partition_parts.hpp"
#include "server/storage/slot_walk.hpp"

namespace slotwise::storage {
namespace {

// Each key may take a device read, and all of them are in memory together.
constexpr std::size_t max_keys_per_scan = 512;

}  // namespace

std::optional<scan_position> transaction::scan(scan_position from, hash_slot last,
                                               std::size_t count, const key_visitor& visit) {
  const key_index& index = parts_.index;
  std::size_t number = index.number_of(from.slot);
  if (index.slot_numbered(number) < from.slot) ++number;
  std::uint64_t place = index.owns(from.slot) ? from.digest : 0;

  std::size_t left = std::clamp<std::size_t>(count, 1, max_keys_per_scan);
  std::vector<walked_key> keys;
  for (; number < index.slot_total() && index.slot_numbered(number) <= last; ++number, place = 0) {
    const hash_slot slot = index.slot_numbered(number);
    if (index.at(slot) == nullptr) continue;
    first_keys(*index.at(slot), place, std::max<std::size_t>(left, 1), keys);
    if (left == 0 && !keys.empty()) return scan_position{slot, place};
    for (const walked_key& key : keys) {
      if (!key.expired(now_)) visit_stored(*key.stored, visit);
    }
    const bool slot_may_have_more = !keys.empty() && keys.size() >= left;
    left -= std::min(left, keys.size());
    if (!slot_may_have_more) continue;
    place = keys.back().place() + 1;
    first_keys(*index.at(slot), place, 1, keys);
    if (!keys.empty()) return scan_position{slot, place};
  }
  return std::nullopt;
}

}  // namespace slotwise::storage
