// Lets a job that must clean up after itself notice Ctrl-C, in place of being ended by it.
#include "interruption.hpp"

#include <algorithm>
#include <cerrno>
#include <ctime>

namespace slotwise::program {

interruption::interruption() {
  sigemptyset(&held_);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT}) sigaddset(&held_, signal);
  // Under nohup a hang-up is meant to go unnoticed.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&held_, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

interruption::~interruption() {
  // A second Ctrl-C during the clean-up must not cut off the report of the first.
  happened_anew();
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

bool interruption::happened_anew() {
  const timespec at_once{};
  bool found = false;
  while (sigtimedwait(&held_, nullptr, &at_once) > 0) found = true;
  happened_ = happened_ || found;
  return found;
}

bool interruption::wait_until(std::chrono::steady_clock::time_point time) {
  using namespace std::chrono_literals;
  while (!happened_) {
    const auto left = std::max(time - std::chrono::steady_clock::now(), 0ns);
    const timespec limit{.tv_sec = left / 1s, .tv_nsec = (left % 1s).count()};
    happened_ = sigtimedwait(&held_, nullptr, &limit) > 0;
    if (!happened_ && errno != EINTR) break;
  }
  return happened_;
}

}  // namespace slotwise::program
