// Which slots changed hands lately.
#pragma once

#include <utility>
#include <vector>

#include <slotwise/slot.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

/// News of a move takes time to reach every node. So a map that would move a slot again soon after
/// is more likely stale than early, and is believed only when a second one agrees.
class slot_history {
public:
  void note_change(hash_slot slot, time_point now) {
    constexpr auto memory = std::chrono::seconds(10);
    slots_.resize(slot_count);
    slots_[to_index(slot)] = {now + memory, false};
  }

  /// A map agrees with the present owner.
  void confirm(hash_slot slot) noexcept {
    if (!slots_.empty()) slots_[to_index(slot)].challenged = false;
  }

  void confirm_all() noexcept {
    for (change& each : slots_) each.challenged = false;
  }

  /// A map names another owner. Returns whether to believe it.
  bool challenge(hash_slot slot, time_point now) noexcept {
    if (slots_.empty()) return true;
    change& last = slots_[to_index(slot)];
    return now >= last.recent_until || std::exchange(last.challenged, true);
  }

private:
  struct change {
    time_point recent_until;
    bool challenged = false;
  };

  std::vector<change> slots_;  // Empty until the first change.
};

}  // namespace slotwise::core
