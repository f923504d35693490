// Counting forks, which is cheaper to check on each call than getpid().
#include "net/fork_mark.hpp"

#include <pthread.h>

namespace slotwise::net {

fork_mark::fork_mark() : seen_(forks.load()) {
  [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
}

error fork_mark::explanation() {
  return {errc::forked, "this client belongs to the parent process: make a new one after fork()"};
}

void leave_to_parent(std::shared_ptr<void> owner) {
  // A list that stays reachable, so that leak checkers do not take it for a mistake.
  struct kept {
    std::shared_ptr<void> owner;
    kept* next;
  };
  static std::atomic<kept*> all{nullptr};
  auto* added = new kept{std::move(owner), nullptr};
  added->next = all.exchange(added);
}

}  // namespace slotwise::net
