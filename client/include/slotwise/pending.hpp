// A call that the blocking client has started, and that nobody has waited for yet.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include <slotwise/detail/job.hpp>

namespace slotwise {

class client;

namespace blocking {
class lane;
}

namespace detail {

/// How many forks lie between the first process to use a client and this one.
unsigned fork_count() noexcept;

/// A job that no thread is parked on. It owns itself until it has finished.
class started_job : public job {
public:
  std::shared_ptr<started_job> self;
  std::weak_ptr<blocking::lane> lane;
  std::uint64_t ticket = 0;

  bool ready() const noexcept { return ready_.load(std::memory_order_acquire); }
  void wait();
  void cancel() const;
  void on_finished(bool abandoned) noexcept final;

protected:
  started_job() noexcept { sem_init(&finished_, 0, 0); }
  ~started_job() { sem_destroy(&finished_); }

  virtual void fail_all(const error& failure) = 0;

private:
  const unsigned forks_ = fork_count();
  std::atomic<bool> ready_{false};
  sem_t finished_{};
};

template <class Work>
struct started_work final : started_job {
  explicit started_work(Work&& what) : work(std::move(what)), slots(work, *this) {}

  void fail_all(const error& failure) override { slots.fail_all(failure); }

  Work work;
  result_slots<Work> slots;
};

}  // namespace detail

/// `Result` is what client::exec would have returned. Dropping a pending call does not stop it. It
/// may outlive its client.
template <class Result>
class [[nodiscard]] pending {
public:
  pending(pending&&) noexcept = default;
  pending& operator=(pending&&) noexcept = default;
  pending(const pending&) = delete;
  pending& operator=(const pending&) = delete;
  ~pending() = default;

  /// Whether get() would return at once.
  bool ready() const noexcept { return job_->ready(); }

  /// Waits, at most until the call's deadline, and hands over the result. Call it once, and not
  /// from one of the client's hooks.
  Result get() {
    job_->wait();
    return std::move(*result_);
  }

  /// Ends the call with `errc::cancelled`, unless it has ended. A command that was sent may still
  /// run. For any thread, also while another is in get().
  void cancel() const { job_->cancel(); }

private:
  friend class client;

  pending(std::shared_ptr<detail::started_job> job, Result& result) noexcept
      : job_(std::move(job)), result_(&result) {}

  std::shared_ptr<detail::started_job> job_;
  Result* result_;
};

}  // namespace slotwise
