// The time until which a primary can be sure that it has no successor.
#pragma once

#include <atomic>
#include <chrono>

namespace slotwise::server {

/// Safe to use from any thread.
class write_fence {
public:
  using time_point = std::chrono::steady_clock::time_point;

  /// Only a node that can be deposed starts closed.
  explicit write_fence(bool closed) noexcept
      : until_(closed ? time_point::min() : time_point::max()) {}

  /// It may be earlier than before.
  void open_until(time_point limit) noexcept { until_ = limit; }

  /// One load. `now` must have been read after the request arrived: however long the process is
  /// then held up, the request is older than anything that a successor acknowledges.
  bool open_at(time_point now) const noexcept {
    return now < until_.load(std::memory_order_acquire);
  }

private:
  std::atomic<time_point> until_;
};

}  // namespace slotwise::server
