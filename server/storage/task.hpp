// The coroutines in which the engine's background work is written.
#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

namespace slotwise::storage {

/// Starts at once, so several run side by side until they are awaited. Destroying it destroys the
/// coroutine, wherever that is suspended. Failures are values: an exception ends the process.
template <class T>
class [[nodiscard]] task {
public:
  struct promise_type {
    std::optional<T> value;
    std::coroutine_handle<> awaiting = std::noop_coroutine();

    struct hand_back : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().awaiting;
      }
    };

    task get_return_object() { return task(handle::from_promise(*this)); }
    std::suspend_never initial_suspend() noexcept { return {}; }
    hand_back final_suspend() noexcept { return {}; }
    void return_value(T result) { value.emplace(std::move(result)); }
    void unhandled_exception() noexcept { std::terminate(); }
  };

  task(task&& other) noexcept : coroutine_(std::exchange(other.coroutine_, {})) {}
  task& operator=(task&&) = delete;
  ~task() {
    if (coroutine_) coroutine_.destroy();
  }

  bool done() const noexcept { return coroutine_.done(); }
  T result() { return std::move(*coroutine_.promise().value); }

  bool await_ready() const noexcept { return done(); }
  void await_suspend(std::coroutine_handle<> waiting) noexcept {
    coroutine_.promise().awaiting = waiting;
  }
  T await_resume() { return result(); }

private:
  using handle = std::coroutine_handle<promise_type>;
  explicit task(handle coroutine) noexcept : coroutine_(coroutine) {}

  handle coroutine_;
};

/// Where tasks wait for anything but a device: `while (!ready()) co_await turns.next();`. Asking
/// again at every poll costs nanoseconds, and no wake-up can be lost.
class turn_list {
public:
  class awaiter {
  public:
    explicit awaiter(turn_list& list) noexcept : list_(&list) {}
    bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> waiting) { list_->parked_.push_back(waiting); }
    void await_resume() const noexcept {}

  private:
    turn_list* list_;
  };

  awaiter next() noexcept { return awaiter(*this); }

  /// Lets clients in between two slices of work.
  awaiter yield() noexcept {
    hurry();
    return next();
  }

  /// Asks for another turn without sleeping, since something that a task waits for has changed.
  void hurry() noexcept { hurried_ = true; }
  bool hurried() const noexcept { return hurried_; }

  void run() {
    hurried_ = false;
    running_.swap(parked_);
    for (const std::coroutine_handle<> parked : running_) parked.resume();
    running_.clear();
  }

private:
  std::vector<std::coroutine_handle<>> parked_;
  std::vector<std::coroutine_handle<>> running_;
  bool hurried_ = false;
};

}  // namespace slotwise::storage
