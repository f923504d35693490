// Noting watched keys, and breaking the watches on those that change.
#include "server/commands/watches.hpp"

#include <bit>
#include <iterator>

#include "server/cluster/membership.hpp"

namespace slotwise::commands {

bool watch_set::held_by(const server::membership& node) const noexcept {
  for (std::size_t word = 0; word < slots.size(); ++word) {
    for (std::uint64_t bits = slots[word]; bits != 0; bits &= bits - 1) {
      const std::size_t index = 64 * word + static_cast<std::size_t>(std::countr_zero(bits));
      if (!node.holds(static_cast<hash_slot>(index))) return false;
    }
  }
  return true;
}

void watch_table::add(watch_set& watcher, hash_slot slot, std::string_view key,
                      const std::optional<storage::key_info>& present) {
  sweep(2);
  storage::start_listening(data_, *this);
  const place at{storage::id_of(data_, key), reinterpret_cast<std::uintptr_t>(&watcher)};
  entry& watch = entries_[at];
  if (!watch.watcher.expired()) return;
  watch = {watcher.weak_from_this(), slot, present.has_value()};

  ++watcher.keys;
  watcher.slots[to_index(slot) / 64] |= std::uint64_t{1} << (to_index(slot) % 64);
  const std::size_t before = watcher.last_worker.exchange(worker_);
  if (before != worker_ && before != watch_set::no_worker) watcher.on_several_workers = true;
  if (!present || present->expires_at == storage::never) return;
  storage::unix_ms earliest = watcher.earliest_expiry;
  while (present->expires_at < earliest &&
         !watcher.earliest_expiry.compare_exchange_weak(earliest, present->expires_at)) {
  }
}

void watch_table::sweep(std::size_t entries) {
  auto at = entries_.lower_bound(swept_to_);
  for (; entries > 0 && at != entries_.end(); --entries) {
    at = at->second.watcher.expired() ? entries_.erase(at) : std::next(at);
  }
  swept_to_ = at == entries_.end() ? place() : at->first;
  if (entries_.empty()) storage::stop_listening(data_, *this);
}

// A key that had expired when it was watched does not change by being deleted.
void watch_table::key_changed(const storage::key_change& change) {
  auto at = entries_.lower_bound({change.id, 0});
  while (at != entries_.end() && at->first.first == change.id) {
    at = at->second.existed || !change.erased ? trip(at) : std::next(at);
  }
}

void watch_table::slots_emptied(const storage::emptied_slots& slots) {
  for (auto at = entries_.begin(); at != entries_.end();) {
    at = at->second.existed && slots.contains(at->second.slot) ? trip(at) : std::next(at);
  }
}

watch_table::entry_map::iterator watch_table::trip(entry_map::iterator watch) {
  if (const auto watcher = watch->second.watcher.lock()) watcher->changed = true;
  return entries_.erase(watch);
}

}  // namespace slotwise::commands
