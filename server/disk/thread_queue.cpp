// A queue whose operations block in a pool of threads, for where io_uring is not allowed.
#include "server/disk/thread_queue.hpp"

#include <pthread.h>
#include <sys/eventfd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace slotwise::disk {
namespace {

class thread_queue final : public queue {
public:
  explicit thread_queue(device_list devices) : devices_(devices), infos_(describe(devices)) {
    add_thread();
  }

  ~thread_queue() override {
    {
      const std::scoped_lock lock(mutex_);
      closing_ = true;
    }
    has_work_.notify_all();
    for (std::thread& each : threads_) each.join();
  }

  std::span<const device_info> devices() const noexcept override { return infos_; }
  int descriptor() const noexcept override { return signal_.get(); }
  void start(operation& work) override { started_.push_back(&work); }

  std::size_t poll() override {
    std::size_t count = 0;
    if (signalled_.load(std::memory_order_relaxed)) {
      std::vector<result> batch = std::move(spare_);
      {
        const std::scoped_lock lock(mutex_);
        batch.swap(done_);
        signalled_.store(false, std::memory_order_relaxed);
        eventfd_t ignored = 0;
        ::eventfd_read(signal_.get(), &ignored);
      }
      for (const result& each : batch) each.work->finished(each.error);
      count = batch.size();
      batch.clear();
      spare_ = std::move(batch);
    }
    if (!started_.empty()) send();
    return count;
  }

  void wait() override {
    while (poll() == 0) {
      std::unique_lock lock(mutex_);
      has_results_.wait(lock, [this] { return !done_.empty(); });
    }
  }

private:
  /// The most operations that the devices see at once. Threads are started as they are needed.
  static constexpr std::size_t max_threads = 32;

  struct result {
    operation* work;
    int error;
  };

  void send() {
    std::size_t wanted = 0;
    {
      const std::scoped_lock lock(mutex_);
      waiting_.insert(waiting_.end(), started_.begin(), started_.end());
      wanted = std::min(waiting_.size() + busy_, max_threads);
    }
    for (std::size_t i = 0; i < std::min(started_.size(), max_threads); ++i) has_work_.notify_one();
    started_.clear();
    try {
      while (threads_.size() < wanted) add_thread();
    } catch (const std::system_error&) {
      // A limit on threads is ignored: those that there are will do the work.
    }
  }

  void add_thread() {
    // Signals are for the program's own threads, and SIGXFSZ is to be an EFBIG and no more.
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &before);
    const auto restore = [](sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
    const std::unique_ptr<sigset_t, decltype(restore)> restoring(&before);
    threads_.emplace_back([this] { serve(); });
  }

  void serve() {
    ::pthread_setname_np(::pthread_self(), "disk");
    std::unique_lock lock(mutex_);
    for (;;) {
      has_work_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
      if (closing_) return;
      operation* work = waiting_.front();
      waiting_.pop_front();
      ++busy_;
      lock.unlock();
      const int error = devices_[work->device]->perform(*work);
      lock.lock();
      --busy_;
      done_.push_back({work, error});
      if (!signalled_.exchange(true, std::memory_order_relaxed)) {
        ::eventfd_write(signal_.get(), 1);
        has_results_.notify_one();
      }
    }
  }

  device_list devices_;
  std::vector<device_info> infos_;
  unique_fd signal_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"};
  std::vector<operation*> started_;
  std::vector<result> spare_;
  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable has_work_;
  std::condition_variable has_results_;
  std::deque<operation*> waiting_;
  std::vector<result> done_;
  std::size_t busy_ = 0;
  bool closing_ = false;
  std::atomic<bool> signalled_ = false;  // Lets a poll with nothing to do skip the lock.
};

}  // namespace

std::unique_ptr<queue> make_thread_queue(device_list devices) {
  return std::make_unique<thread_queue>(devices);
}

}  // namespace slotwise::disk
