// A queue that makes another one slow, for the disk-latency fault.
#include "server/disk/delayed_queue.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <utility>

namespace slotwise::disk {

delayed_queue::delayed_queue(std::unique_ptr<queue> inner,
                             const std::atomic<std::chrono::microseconds>& delay)
    : inner_(std::move(inner)),
      delay_(delay),
      timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create"),
      either_(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1") {
  for (const int fd : {timer_.get(), inner_->descriptor()}) {
    epoll_event readable{.events = EPOLLIN, .data = {}};
    if (::epoll_ctl(either_.get(), EPOLL_CTL_ADD, fd, &readable) != 0) {
      throw std::system_error(errno, std::generic_category(), "epoll_ctl");
    }
  }
}

void delayed_queue::start(operation& work) {
  if (delay_.load(std::memory_order_relaxed).count() <= 0) {
    inner_->start(work);
  } else {
    held_.push_back({&work, clock::now()});
  }
}

std::size_t delayed_queue::poll() {
  if (!held_.empty()) release_due();
  const std::size_t count = inner_->poll();
  set_alarm();
  return count;
}

void delayed_queue::wait() {
  constexpr int notice_change_ms = 10;
  while (poll() == 0) {
    pollfd readable{.fd = either_.get(), .events = POLLIN, .revents = 0};
    ::poll(&readable, 1, notice_change_ms);
  }
}

void delayed_queue::release_due() {
  const clock::time_point due = clock::now() - delay_.load(std::memory_order_relaxed);
  for (; !held_.empty() && held_.front().since <= due; held_.pop_front()) {
    inner_->start(*held_.front().work);
  }
}

// Setting the timer also resets its descriptor.
void delayed_queue::set_alarm() {
  const clock::time_point wanted =
      held_.empty() ? clock::time_point{}
                    : held_.front().since + delay_.load(std::memory_order_relaxed);
  if (std::exchange(alarm_, wanted) == wanted) return;
  const std::chrono::nanoseconds at = wanted.time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(at);
  const itimerspec once{.it_interval = {},
                        .it_value = {.tv_sec = seconds.count(), .tv_nsec = (at - seconds).count()}};
  ::timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
}

}  // namespace slotwise::disk
