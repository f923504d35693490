// A locked list, held just long enough to splice.
#include "net/inbox.hpp"

namespace slotwise::net {

void inbox::add(detail::call_list& calls) {
  const std::lock_guard lock(mutex_);
  latest_.splice(calls);
  note_arrival();
}

void inbox::add(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (!wake_) return;
  entry& added = earlier_.emplace_back();
  added.calls.splice(latest_);
  added.task = std::move(task);
  note_arrival();
}

void inbox::note_arrival() {
  if (filled_.load(std::memory_order_relaxed)) return;
  filled_.store(true);
  if (wake_) wake_();
}

void inbox::take(std::list<entry>& earlier, detail::call_list& latest) {
  const std::lock_guard lock(mutex_);
  earlier.swap(earlier_);
  latest.splice(latest_);
  filled_.store(false, std::memory_order_relaxed);
}

void inbox::close() {
  const std::lock_guard lock(mutex_);
  wake_ = nullptr;
}

}  // namespace slotwise::net
