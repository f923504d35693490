// A poll of the links' sockets, and an eventfd by which other threads end it.
#include "server/replication/event_loop.hpp"

#include <sys/eventfd.h>

#include <algorithm>

namespace slotwise::replication {

event_loop::event_loop() : bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd") {}

void event_loop::wake() noexcept {
  if (!rung_.exchange(true)) ::eventfd_write(bell_.get(), 1);
}

bool event_loop::reached(time_point time) noexcept {
  if (now_ < time) wake_by(time);
  return now_ >= time;
}

void event_loop::wait() {
  using namespace std::chrono_literals;
  polled_.clear();
  for (const pollfd* socket : sockets_) polled_.push_back({socket->fd, socket->events, 0});
  polled_.push_back({bell_.get(), POLLIN, 0});

  const auto left =
      std::clamp<std::chrono::nanoseconds>(deadline_ - time_point::clock::now(), 0ns, 999ms);
  const timespec timeout{.tv_nsec = left.count()};
  ::ppoll(polled_.data(), polled_.size(), &timeout, nullptr);

  for (std::size_t index = 0; index < sockets_.size(); ++index) {
    sockets_[index]->revents =
        static_cast<short>(sockets_[index]->revents | polled_[index].revents);
  }
  if (polled_.back().revents != 0) {
    eventfd_t count = 0;
    ::eventfd_read(bell_.get(), &count);
    rung_.exchange(false);  // An exchange, to see what those wrote who found it rung.
  }
  now_ = time_point::clock::now();
  deadline_ = time_point::max();
}

}  // namespace slotwise::replication
