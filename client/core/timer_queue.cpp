// The heap half of the timer queue. It is our own because a timer must be removable from the
// middle.
#include "core/timer_queue.hpp"

namespace slotwise::core {

detail::timer* timer_queue::earliest() const noexcept {
  detail::timer* listed = in_order_.empty() ? nullptr : &in_order_.front();
  if (heap_.empty()) return listed;
  return listed != nullptr && listed->due < heap_.front()->due ? listed : heap_.front();
}

time_point timer_queue::next_due() const noexcept {
  const detail::timer* first = earliest();
  return first != nullptr ? first->due : never;
}

detail::timer* timer_queue::pop_due(time_point now) noexcept {
  detail::timer* first = earliest();
  if (first == nullptr || first->due > now) return nullptr;
  cancel(*first);
  return first;
}

std::vector<detail::timer*> timer_queue::all() {
  std::vector<detail::timer*> timers = heap_;
  for (detail::timer& each : in_order_) timers.push_back(&each);
  return timers;
}

void timer_queue::move_to_heap(detail::timer& timer) {
  timer.unlink();
  heap_.push_back(&timer);
  settle(timer, heap_.size() - 1);
}

void timer_queue::remove_from_heap(detail::timer& timer) noexcept {
  detail::timer& last = *heap_.back();
  heap_.pop_back();
  if (&last != &timer) settle(last, timer.heap_index);
  timer.heap_index = detail::timer::not_in_heap;
}

// Puts `timer` into the gap at `index`, moving the gap up or down to where it belongs.
void timer_queue::settle(detail::timer& timer, std::size_t index) noexcept {
  const auto put = [this](detail::timer* which, std::size_t where) {
    heap_[where] = which;
    which->heap_index = static_cast<std::uint32_t>(where);
  };
  for (; index > 0 && timer.due < heap_[(index - 1) / 2]->due; index = (index - 1) / 2) {
    put(heap_[(index - 1) / 2], index);
  }
  for (std::size_t child = 2 * index + 1; child < heap_.size(); child = 2 * index + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1]->due < heap_[child]->due) ++child;
    if (timer.due <= heap_[child]->due) break;
    put(heap_[child], index);
    index = child;
  }
  put(&timer, index);
}

}  // namespace slotwise::core
