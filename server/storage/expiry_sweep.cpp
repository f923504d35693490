// Walking the slots that have keys due, a slice at a time.
#include "server/storage/expiry_sweep.hpp"

#include <algorithm>

#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t steps_per_slice = 32768;
constexpr std::size_t steps_per_slot = 2;
constexpr std::size_t keys_per_slice = 256;

// A clock that goes back further than this was wrong before, and holding on to it would be worse.
constexpr unix_ms max_bridged_step = 60'000;

}  // namespace

void expiry_sweep::tick(unix_ms now) noexcept {
  if ((now > floor_ && !held_) || now < floor_ - max_bridged_step) floor_ = now;
  now_ = std::min(now, limit_);
  due_ = true;
}

bool expiry_sweep::poll() {
  if (!std::exchange(due_, false) || held_) return false;
  if (!in_round_) {
    if (parts_.index.earliest_expiry() >= now_) return false;
    parts_.index.earliest_expiry() = slot_index::no_expiry_due;
    in_round_ = true;
    next_ = {};
  }

  found_.clear();
  const std::size_t steps = collect();
  if (found_.empty()) return false;
  if (!parts_.gate.try_admit(parts_.log.segments_for(found_).value())) {
    // They are still there, so the next round must look again.
    for (const new_record& record : found_)
      parts_.index.at(record.what.slot)->earliest_expiry = never;
    parts_.index.earliest_expiry() = never;
    return false;
  }
  parts_.announce_deletions(found_, change_cause::expiry);
  parts_.write(found_);
  parts_.stats.expired_keys += found_.size();
  due_ = found_.size() * 64 >= steps || found_.size() >= keys_per_slice;
  return due_;
}

std::size_t expiry_sweep::collect() {
  std::size_t steps = 0;
  while (in_round_ && steps < steps_per_slice && found_.size() < keys_per_slice) {
    steps += collect_in_slot();
    in_round_ = next_.slot < parts_.index.slot_total();
  }
  return steps;
}

std::size_t expiry_sweep::collect_in_slot() {
  const hash_slot slot = parts_.index.slot_numbered(next_.slot);
  slot_index* const keys = parts_.index.at(slot);
  std::size_t steps = steps_per_slot;
  if (keys != nullptr && (next_.digest > 0 || keys->earliest_expiry < now_)) {
    if (next_.digest == 0) keys->earliest_expiry = slot_index::no_expiry_due;
    const auto part = keys->expiring.stretch_from(next_.digest);
    for (const expiring_entry& key : part.entries) {
      if (key.expires_at < now_) {
        found_.push_back({parts_.tombstone_for(slot, key)});
      } else {
        keys->earliest_expiry = std::min(keys->earliest_expiry, key.expires_at);
      }
    }
    steps += part.entries.size();
    next_.digest = part.last + 1;
    if (next_.digest != 0) return steps;
  }
  if (keys != nullptr) {
    unix_ms& earliest = parts_.index.earliest_expiry();
    earliest = std::min(earliest, keys->earliest_expiry);
  }
  next_ = {next_.slot + 1, 0};
  return steps;
}

}  // namespace slotwise::storage
