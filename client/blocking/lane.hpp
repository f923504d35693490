// One loop of the blocking client, run by whichever thread has most to gain from it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>

#include <slotwise/detail/parked_job.hpp>

#include "net/driver.hpp"

namespace slotwise::blocking {

/// One thread at a time leads, which means that it runs the loop. A caller who finds no leader
/// leads until its own call is done, and so pays for no hand-off between threads. Other callers
/// leave their calls in the inbox and sleep. The lane's own thread leads when work remains and no
/// caller does, and otherwise looks in when a timer is due.
class lane {
public:
  /// `owner` identifies the client.
  lane(const void* owner, options settings, net::membership place);
  ~lane();

  // For any thread.

  /// Returns when the job has finished.
  void run(detail::parked_job& job);
  void launch(detail::call_list& calls);
  void with_engine(std::function<void(core::engine&)> task);
  void reauthenticate();
  /// Ends the lane's own thread. No call may be under way.
  void stop();

  /// The most threads that have been inside run() at once.
  std::size_t most_callers() const noexcept {
    return most_callers_.load(std::memory_order_relaxed);
  }
  const void* owner() const noexcept { return owner_; }
  net::driver& driver() noexcept { return *driver_; }

  /// The lane of `owner` that this thread is leading, if any: it is then inside a hook.
  static lane* led_by_this_thread(const void* owner) noexcept;

private:
  friend class detail::parked_job;
  class leadership;

  void lead_until_finished(detail::parked_job& job) noexcept;
  void lead_in_background();
  void background();
  void poll();
  void wake_callers();
  bool has_work();
  void ensure_leader();
  void rouse();

  const void* owner_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  std::shared_ptr<net::driver> driver_;

  // The leader's own.
  detail::intrusive_list<detail::parked_job> to_wake_;
  const detail::parked_job* leaders_job_ = nullptr;
  core::time_point last_led_;

  std::atomic<bool> led_{false};
  std::atomic<std::size_t> callers_{0};
  std::atomic<std::size_t> most_callers_{0};
  std::atomic<core::time_point> asleep_until_{};

  std::mutex mutex_;
  std::condition_variable roused_;
  bool wanted_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace slotwise::blocking
