// Lets a job that must clean up after itself notice Ctrl-C, in place of being ended by it.
#pragma once

#include <chrono>
#include <csignal>

namespace slotwise::program {

/// While it lives, SIGINT, SIGTERM, SIGHUP and SIGQUIT are held for it to find. Make it before any
/// thread, since threads inherit that.
class interruption {
public:
  interruption();
  interruption(const interruption&) = delete;
  interruption& operator=(const interruption&) = delete;
  ~interruption();

  /// Waits until `time` or one of the signals, and tells whether one has come.
  bool wait_until(std::chrono::steady_clock::time_point time);

  bool happened() { return wait_until({}); }

  /// Whether a signal has come that no call has found yet, such as a second Ctrl-C.
  bool happened_anew();

private:
  sigset_t held_{};
  sigset_t before_{};
  bool happened_ = false;
};

}  // namespace slotwise::program
