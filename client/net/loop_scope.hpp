// Knowing whether this thread is inside one of a client's own handlers.
#pragma once

#include <utility>

namespace slotwise::net {

/// While it lives, the thread is known to be running the loop that `loop` stands for. That holds
/// for any kind of executor, and lets calls from completion handlers skip the inbox.
class loop_scope {
public:
  explicit loop_scope(const void* loop) noexcept : outer_(std::exchange(current, loop)) {}
  loop_scope(const loop_scope&) = delete;
  loop_scope& operator=(const loop_scope&) = delete;
  ~loop_scope() { current = outer_; }

  static bool inside(const void* loop) noexcept { return current == loop; }

private:
  static constinit inline thread_local const void* current = nullptr;

  const void* outer_;
};

}  // namespace slotwise::net
