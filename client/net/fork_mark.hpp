// Noticing that the process has forked.
#pragma once

#include <atomic>
#include <memory>

#include <slotwise/error.hpp>

namespace slotwise::net {

/// A child shares its parent's sockets and epoll set, but has none of its threads. Whatever it did
/// with a client, even closing it, would harm the parent, so an inherited client is left untouched.
class fork_mark {
public:
  fork_mark();

  /// Whether this is a child of the process that made the mark.
  bool inherited() const noexcept { return count() != seen_; }

  static unsigned count() noexcept { return forks.load(std::memory_order_relaxed); }

  static error explanation();

private:
  static inline std::atomic<unsigned> forks{0};

  unsigned seen_;
};

/// Keeps `owner`'s object from ever being destroyed.
void leave_to_parent(std::shared_ptr<void> owner);

}  // namespace slotwise::net
