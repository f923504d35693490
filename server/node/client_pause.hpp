// What CLIENT PAUSE holds back, and until when.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>

namespace slotwise::server {

enum class pause_mode : std::uint8_t { none, writes, all };

struct active_pause {
  pause_mode mode = pause_mode::none;
  std::chrono::steady_clock::time_point until;
};

/// Safe to use from any thread.
class client_pause {
public:
  /// One relaxed load. If false, there is no need to ask what is `active`.
  bool any() const noexcept { return any_.load(std::memory_order_relaxed); }

  /// Takes a lock if there is `any`, and forgets a pause that has run out.
  active_pause active(std::chrono::steady_clock::time_point now) {
    if (!any()) return {};
    const std::scoped_lock lock(mutex_);
    if (pause_.until <= now) set({});
    return pause_;
  }

  /// A pause in force is never made shorter or milder.
  void begin(pause_mode mode, std::chrono::steady_clock::time_point now,
             std::chrono::steady_clock::time_point until) {
    const std::scoped_lock lock(mutex_);
    if (pause_.until <= now) set({});
    set({std::max(mode, pause_.mode), std::max(until, pause_.until)});
  }

  void end() {
    const std::scoped_lock lock(mutex_);
    set({});
  }

private:
  void set(active_pause pause) noexcept {
    pause_ = pause;
    any_ = pause.mode != pause_mode::none;
  }

  std::atomic<bool> any_{false};
  std::mutex mutex_;
  active_pause pause_;
};

}  // namespace slotwise::server
