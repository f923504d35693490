// A queue that makes another one slow, for the disk-latency fault.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>

#include "server/disk/queue.hpp"
#include "server/disk/unique_fd.hpp"

namespace slotwise::disk {

/// Holds each operation back for `delay` before it goes to the devices, without blocking.
class delayed_queue final : public queue {
public:
  /// `delay` outlives the queue, and any thread may change it. From the next `poll`, a change also
  /// applies to what is being held. Throws `std::system_error` if there are no descriptors left.
  delayed_queue(std::unique_ptr<queue> inner, const std::atomic<std::chrono::microseconds>& delay);

  std::span<const device_info> devices() const noexcept override { return inner_->devices(); }
  void start(operation& work) override;
  std::size_t poll() override;
  void wait() override;
  int descriptor() const noexcept override { return either_.get(); }

private:
  using clock = std::chrono::steady_clock;

  struct held_operation {
    operation* work;
    clock::time_point since;
  };

  void release_due();
  void set_alarm();

  std::unique_ptr<queue> inner_;
  const std::atomic<std::chrono::microseconds>& delay_;
  std::deque<held_operation> held_;
  clock::time_point alarm_;  // The clock's epoch while the timer is off.
  unique_fd timer_;
  unique_fd either_;  // An epoll set of the timer and the inner queue.
};

}  // namespace slotwise::disk
