// Timers in order of time, at no cost beyond two pointer writes in the usual case.
#pragma once

#include <vector>

#include <slotwise/detail/timer.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

/// Calls that share a timeout fall due in the order in which they began, so a list keeps them
/// sorted for free. Only a timer that breaks this order is moved to a heap.
class timer_queue {
public:
  /// Sets or moves `timer`, which must be cancelled or popped before it is destroyed.
  void set(detail::timer& timer, time_point due) {
    cancel(timer);
    timer.due = due;
    while (!in_order_.empty() && in_order_.back().due > due) move_to_heap(in_order_.back());
    in_order_.push_back(timer);
  }

  void cancel(detail::timer& timer) noexcept {
    timer.unlink();
    if (timer.heap_index != detail::timer::not_in_heap) remove_from_heap(timer);
  }

  static bool is_set(const detail::timer& timer) noexcept {
    return timer.linked() || timer.heap_index != detail::timer::not_in_heap;
  }

  /// `never` if no timer is set.
  time_point next_due() const noexcept;

  /// Takes out the earliest timer if it is due by `now`.
  detail::timer* pop_due(time_point now) noexcept;

  /// Every timer that is set, in no order.
  std::vector<detail::timer*> all();

private:
  detail::timer* earliest() const noexcept;
  void move_to_heap(detail::timer& timer);
  void remove_from_heap(detail::timer& timer) noexcept;
  void settle(detail::timer& timer, std::size_t index) noexcept;

  detail::intrusive_list<detail::timer> in_order_;
  std::vector<detail::timer*> heap_;
};

}  // namespace slotwise::core
