// What stands behind a `pending` call. Not for users.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include <slotwise/detail/job.hpp>

namespace slotwise::blocking {
class lane;
}

namespace slotwise::detail {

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

}  // namespace slotwise::detail
