// A locked list, and an eventfd for when its owner sleeps.
#include "server/net/mailbox.hpp"

#include <sys/eventfd.h>

#include <utility>

namespace slotwise::server {

mailbox::mailbox() : bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd") {}

bool mailbox::post(std::span<message* const> batch) {
  std::unique_lock lock(mutex_);
  if (closed_) return false;
  inbox_.insert(inbox_.end(), batch.begin(), batch.end());
  news_ = true;
  const bool asleep = std::exchange(asleep_, false);
  lock.unlock();
  if (asleep) ::eventfd_write(bell_.get(), 1);
  return true;
}

bool mailbox::may_sleep() {
  const std::scoped_lock lock(mutex_);
  asleep_ = !news_;
  return asleep_;
}

void mailbox::collect(std::vector<message*>& batch) {
  const std::scoped_lock lock(mutex_);
  batch.swap(inbox_);
  news_ = false;
  asleep_ = false;
}

std::vector<message*> mailbox::take_if(const std::function<bool(const message*)>& wanted) {
  const std::scoped_lock lock(mutex_);
  std::vector<message*> batch;
  for (message* letter : std::exchange(inbox_, {})) {
    (wanted(letter) ? batch : inbox_).push_back(letter);
  }
  return batch;
}

void mailbox::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
}

}  // namespace slotwise::server
