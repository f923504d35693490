// Walking a partition's keys in the order of their slots and digests, which no write disturbs.
#include <algorithm>

#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {
namespace {

constexpr unsigned dropped_bits = 64 - scan_position::digest_bits;

// Each key may take a device read, and all of them are in memory together.
constexpr std::size_t max_keys_per_scan = 512;

struct scanned_key {
  const key_entry* stored;
  bool expired;

  std::uint64_t place() const noexcept { return stored->high >> dropped_bits; }
};

// The first `count` keys from `from`, and any others at the last one's place.
void first_keys(const slot_index& slot, std::uint64_t from, std::size_t count, unix_ms now,
                std::vector<scanned_key>& keys) {
  const auto gather = [&](const auto& table, auto expired) {
    const std::size_t start = keys.size();
    table.walk(from << dropped_bits, [&](const auto& key) {
      const scanned_key next{&key, expired(key)};
      if (keys.size() - start >= count && next.place() != keys.back().place()) return false;
      keys.push_back(next);
      return true;
    });
  };
  keys.clear();
  gather(slot.lasting, [](const key_entry&) { return false; });
  gather(slot.expiring, [now](const expiring_entry& key) { return key.expires_at < now; });
  std::ranges::sort(keys, {}, [](const scanned_key& key) { return key.stored->id(); });
  if (keys.size() <= count) return;
  keys.erase(std::ranges::upper_bound(keys, keys[count - 1].place(), {}, &scanned_key::place),
             keys.end());
}

}  // namespace

std::optional<scan_position> transaction::scan(scan_position from, hash_slot last,
                                               std::size_t count, const key_visitor& visit) {
  const key_index& index = parts_.index;
  std::size_t number = index.number_of(from.slot);
  if (index.slot_numbered(number) < from.slot) ++number;
  std::uint64_t place = index.owns(from.slot) ? from.digest : 0;

  std::size_t left = std::clamp<std::size_t>(count, 1, max_keys_per_scan);
  std::vector<scanned_key> keys;
  for (; number < index.slot_total() && index.slot_numbered(number) <= last; ++number, place = 0) {
    const hash_slot slot = index.slot_numbered(number);
    if (index.at(slot) == nullptr || place >> scan_position::digest_bits != 0) continue;
    first_keys(*index.at(slot), place, std::max<std::size_t>(left, 1), now_, keys);
    if (left == 0 && !keys.empty()) return scan_position{slot, place};
    for (const scanned_key& key : keys) {
      if (!key.expired) visit_stored(*key.stored, visit);
    }
    const bool slot_may_have_more = !keys.empty() && keys.size() >= left;
    left -= std::min(left, keys.size());
    if (!slot_may_have_more) continue;
    place = keys.back().place() + 1;
    if (place >> scan_position::digest_bits != 0) continue;
    first_keys(*index.at(slot), place, 1, now_, keys);
    if (!keys.empty()) return scan_position{slot, place};
  }
  return std::nullopt;
}

}  // namespace slotwise::storage
