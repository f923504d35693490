// Closing and opening gates. None of this runs while a cluster is at rest.
#include "core/slot_gates.hpp"

namespace slotwise::core {

void slot_gates::hold(detail::call& call) {
  leave(call);
  const hash_slot slot = call.slot;
  gates_[to_index(slot)] |= closed;
  call.progress.held = true;
  held_[slot].insert_sorted(call, [](const detail::call& a, const detail::call& b) {
    return a.progress.sequence < b.progress.sequence;
  });
  if (gates_[to_index(slot)] == closed) stirred_.push_back(slot);
}

void slot_gates::close(hash_slot slot) {
  if (gates_[to_index(slot)] != 0) gates_[to_index(slot)] |= closed;
}

void slot_gates::close_all() {
  for (std::size_t slot = 0; slot < slot_count; ++slot) close(static_cast<hash_slot>(slot));
}

void slot_gates::release(detail::call_list& passed) {
  for (const hash_slot slot : stirred_) release(slot, passed);
  stirred_.clear();
}

void slot_gates::release(hash_slot slot, detail::call_list& passed) {
  std::uint32_t& gate = gates_[to_index(slot)];
  if (gate != closed) return;
  if (const auto found = held_.find(slot); found != held_.end()) {
    detail::call_list& waiting = found->second;
    // Only those bound for the same connection go together, or one could overtake another.
    const node* const target = waiting.empty() ? nullptr : waiting.front().progress.redirect;
    const lease* const holder = waiting.empty() ? nullptr : waiting.front().progress.lease;
    while (!waiting.empty()) {
      detail::call_progress& next = waiting.front().progress;
      if (next.backing_off || next.redirect != target || next.lease != holder) return;
      next.held = false;
      next.passed_gate = true;
      ++gate;
      passed.push_back(*waiting.pop_front());
    }
    held_.erase(found);
    // New calls would go to the slot's owner, which may yet run them before these come back.
    if (target != nullptr || holder != nullptr) return;
  }
  gate &= ~closed;
}

}  // namespace slotwise::core
