// The coroutine type of commands that wait for other workers.
#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace slotwise::commands {

/// Does nothing until it is awaited or started. Gives its results through reference parameters.
class [[nodiscard]] task {
public:
  struct promise_type {
    struct resume_caller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    task get_return_object() noexcept { return task(handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    resume_caller final_suspend() noexcept { return {}; }
    void return_void() noexcept {}
    void unhandled_exception() noexcept { failure = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr failure;
  };

  task() = default;
  task(task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
  task& operator=(task&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~task() {
    if (frame_) frame_.destroy();
  }

  /// Runs it up to its first wait.
  void start() const { frame_.resume(); }
  bool done() const noexcept { return frame_.done(); }

  bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const noexcept {
    frame_.promise().caller = caller;
    return frame_;
  }
  /// Throws what it threw.
  void await_resume() const {
    if (frame_.promise().failure) std::rethrow_exception(frame_.promise().failure);
  }

private:
  using handle = std::coroutine_handle<promise_type>;

  explicit task(handle frame) noexcept : frame_(frame) {}

  handle frame_;
};

}  // namespace slotwise::commands
