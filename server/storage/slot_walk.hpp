// A slot's keys in the order of their digests, which no write disturbs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/storage/slot_index.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::storage {

struct walked_key {
  static constexpr unsigned dropped_bits = 64 - scan_position::digest_bits;

  const key_entry* stored;
  unix_ms expires_at;

  std::uint64_t place() const noexcept { return stored->high >> dropped_bits; }
  bool expired(unix_ms now) const noexcept { return expires_at != never && expires_at < now; }
};

/// The first `count` keys from the place `from`, and any others at the last one's place.
inline void first_keys(const slot_index& slot, std::uint64_t from, std::size_t count,
                       std::vector<walked_key>& keys) {
  const auto gather = [&](const auto& table, auto expiry_of) {
    const std::size_t start = keys.size();
    table.walk(from << walked_key::dropped_bits, [&](const auto& key) {
      const walked_key next{&key, expiry_of(key)};
      if (keys.size() - start >= count && next.place() != keys.back().place()) return false;
      keys.push_back(next);
      return true;
    });
  };
  keys.clear();
  if (from >> scan_position::digest_bits != 0) return;
  gather(slot.lasting, [](const key_entry&) { return never; });
  gather(slot.expiring, [](const expiring_entry& key) { return key.expires_at; });
  std::ranges::sort(keys, {}, [](const walked_key& key) { return key.stored->id(); });
  if (keys.size() <= count) return;
  keys.erase(std::ranges::upper_bound(keys, keys[count - 1].place(), {}, &walked_key::place),
             keys.end());
}

}  // namespace slotwise::storage
