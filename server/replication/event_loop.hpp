// What the replication thread sleeps on.
#pragma once

#include <poll.h>

#include <atomic>
#include <vector>

#include "server/disk/unique_fd.hpp"
#include "server/replication/orders.hpp"

namespace slotwise::replication {

/// There are few links, so every turn steps everything, and an event need only end the sleep.
class event_loop {
public:
  event_loop();

  /// From any thread: there will be another turn.
  void wake() noexcept;

  time_point now() const noexcept { return now_; }  ///< When this turn began.

  /// Holds for the next `wait` only.
  void wake_by(time_point latest) noexcept { deadline_ = std::min(deadline_, latest); }

  /// Whether `time` has come. If not, there will be a turn then.
  bool reached(time_point time) noexcept;

  /// `wait` reads its `events` and adds to its `revents`, until it is removed.
  void add(pollfd& socket) { sockets_.push_back(&socket); }
  void remove(pollfd& socket) { std::erase(sockets_, &socket); }

  /// Sleeps, and begins the next turn.
  void wait();

private:
  disk::unique_fd bell_;
  std::atomic<bool> rung_{false};
  std::vector<pollfd*> sockets_;
  std::vector<pollfd> polled_;
  time_point now_ = time_point::clock::now();
  time_point deadline_ = now_;
};

}  // namespace slotwise::replication
