// An epoll set. Sockets in it are level-triggered, so that a request costs one read and no change
// to the set.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <span>

#include "server/disk/unique_fd.hpp"

namespace slotwise::server {

class worker;

class watcher {
public:
  virtual void on_ready(std::uint32_t events) = 0;

  /// Whether it may be told in the middle of a script.
  virtual bool may_interrupt(const worker& /*busy*/) const noexcept { return false; }

protected:
  ~watcher() = default;
};

/// Throws `std::system_error`. Closing a descriptor removes it.
class poller {
public:
  poller() : set_(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1") {}

  /// With no `target`, an event only ends the wait.
  void add(int descriptor, std::uint32_t events, watcher* target) {
    control(EPOLL_CTL_ADD, descriptor, events, target);
  }
  void change(int descriptor, std::uint32_t events, watcher* target) {
    control(EPOLL_CTL_MOD, descriptor, events, target);
  }
  void remove(int descriptor) { control(EPOLL_CTL_DEL, descriptor, 0, nullptr); }

  /// Waits for at most `timeout_ms`, or without a limit for -1.
  void wait(int timeout_ms) {
    const int count = ::epoll_wait(set_.get(), events_.data(), turn_events, timeout_ms);
    if (count < 0 && errno != EINTR) fail("epoll_wait");
    ready_ = std::span(events_).first(count < 0 ? 0 : static_cast<std::size_t>(count));
  }

  /// Tells the watchers what the last wait found.
  void dispatch() const {
    for (const epoll_event& event : ready_) {
      if (auto* target = static_cast<watcher*>(event.data.ptr)) target->on_ready(event.events);
    }
  }

  /// Tells those of the ready watchers that are `wanted`. May be called from within `dispatch`.
  void dispatch_now(const auto& wanted) const {
    std::array<epoll_event, max_events> found{};
    const int count = ::epoll_wait(set_.get(), found.data(), max_events, 0);
    for (const auto& event :
         std::span(found).first(count < 0 ? 0 : static_cast<std::size_t>(count))) {
      auto* const target = static_cast<watcher*>(event.data.ptr);
      if (target != nullptr && wanted(target)) target->on_ready(event.events);
    }
  }

  /// For a watcher that ends within `dispatch`, and may still be due to be told.
  void forget(const watcher* target) noexcept {
    for (epoll_event& event : events_) {
      if (event.data.ptr == target) event.data.ptr = nullptr;
    }
  }

private:
  // Few enough that the disk has one turn's reads to work on during the next. With all clients in
  // one turn, disk and processor would wait for each other.
  static constexpr int turn_events = 32;
  static constexpr int max_events = 128;

  [[noreturn]] static void fail(const char* call) {
    throw std::system_error(errno, std::generic_category(), call);
  }

  void control(int what, int descriptor, std::uint32_t events, watcher* target) {
    epoll_event wanted{.events = events, .data = {.ptr = target}};
    if (::epoll_ctl(set_.get(), what, descriptor, &wanted) != 0) fail("epoll_ctl");
  }

  disk::unique_fd set_;
  std::array<epoll_event, turn_events> events_{};
  std::span<const epoll_event> ready_;
};

}  // namespace slotwise::server
