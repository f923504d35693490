// Keeping the commands of a slot in order when some of them must be sent again.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <slotwise/detail/call.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::core {

/// A connection keeps order by itself. It is lost when a command comes back, or the slot's path
/// changes, while others are under way. So each slot has a gate, which counts the calls that have
/// passed it, and closes at such an event. Calls that come back and new ones then gather behind it
/// in their original order, and go on when the last one under way has been answered.
class slot_gates {
public:
  void prefetch(hash_slot slot) const noexcept { __builtin_prefetch(&gates_[to_index(slot)]); }

  /// Lets the call through if its gate is open.
  bool try_pass(detail::call& call) noexcept {
    std::uint32_t& gate = gates_[to_index(call.slot)];
    if ((gate & closed) != 0) return false;
    ++gate;
    call.progress.passed_gate = true;
    return true;
  }

  /// The call has ended, or is about to be held again.
  void leave(detail::call& call) {
    const hash_slot slot = call.slot;
    if (call.progress.passed_gate) {
      call.progress.passed_gate = false;
      if (--gates_[to_index(slot)] == closed) stirred_.push_back(slot);
    } else if (call.progress.held) {
      call.progress.held = false;
      stirred_.push_back(slot);
    }
  }

  /// Closes the call's gate, and puts the call behind it.
  void hold(detail::call& call);
  /// A held call has waited out its back-off.
  void stir(hash_slot slot) { stirred_.push_back(slot); }
  /// The slot's path has changed.
  void close(hash_slot slot);
  void close_all();

  bool has_work() const noexcept { return !stirred_.empty(); }
  /// Lets through, into `passed`, the calls that may now go on.
  void release(detail::call_list& passed);

private:
  static constexpr std::uint32_t closed = 1U << 31U;

  void release(hash_slot slot, detail::call_list& passed);

  std::vector<std::uint32_t> gates_ = std::vector<std::uint32_t>(slot_count);
  std::map<hash_slot, detail::call_list> held_;
  std::vector<hash_slot> stirred_;
};

}  // namespace slotwise::core
