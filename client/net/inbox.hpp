// The way onto a loop from other threads.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

#include <slotwise/detail/call.hpp>

namespace slotwise::net {

/// Calls and tasks, in the order in which they came. It holds what callers have already allocated,
/// and only until the next turn, when the nodes' limits apply. It may outlive its loop.
class inbox {
public:
  /// `wake` is called, under the lock, whenever something arrives in an empty inbox.
  explicit inbox(std::function<void()> wake) : wake_(std::move(wake)) {}

  void add(detail::call_list& calls);
  /// After close(), the task is dropped.
  void add(std::function<void()> task);

  bool empty() const noexcept { return !filled_.load(); }

  /// On the loop: runs the tasks, and hands the calls between them to `submit`.
  template <class Submit>
  void drain(Submit submit) {
    if (empty()) return;
    std::list<entry> earlier;
    detail::call_list latest;
    take(earlier, latest);
    for (entry& each : earlier) {
      submit(each.calls);
      each.task();
    }
    submit(latest);
  }

  /// Once this returns, `wake` is not called again.
  void close();

private:
  struct entry {
    detail::call_list calls;  // Those that came before the task.
    std::function<void()> task;
  };

  void take(std::list<entry>& earlier, detail::call_list& latest);
  void note_arrival();

  std::mutex mutex_;
  std::atomic<bool> filled_{false};
  detail::call_list latest_;
  std::list<entry> earlier_;
  std::function<void()> wake_;
};

}  // namespace slotwise::net
