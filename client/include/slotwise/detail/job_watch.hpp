// What follows a job while the client has a tracer or a near cache. Not for users.
#pragma once

#include <slotwise/error.hpp>

namespace slotwise::core {
class node;
}

namespace slotwise::detail {

class call;

class job_watch {
public:
  /// `sent` is about to be written to `to`, or else has `joined` another call's request there.
  virtual void on_attempt(const call& sent, const core::node& to, bool joined) noexcept = 0;
  /// One of the job's procedures is about to start `step`.
  virtual void on_step(call& step) noexcept = 0;
  virtual void on_hedge_won(const core::node& by) noexcept = 0;
  virtual void on_failure(const error& failure) noexcept = 0;
  /// The last call, which destroys it.
  virtual void on_finished(bool abandoned) noexcept = 0;

protected:
  ~job_watch() = default;
};

}  // namespace slotwise::detail
