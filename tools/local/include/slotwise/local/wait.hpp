// Waiting for something that another process or thread will bring about.
#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace slotwise::local {

/// Polls `condition` until it holds. False if it still does not after `limit`.
template <class Condition>
[[nodiscard]] bool eventually(Condition&& condition,
                              std::chrono::milliseconds limit = std::chrono::seconds(30)) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::chrono::milliseconds pause{1};
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(pause);
    pause = std::min(pause * 2, std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace slotwise::local
