// A call that the blocking client has started, and that nobody has waited for yet.
#pragma once

#include <memory>
#include <utility>

#include <slotwise/detail/started_job.hpp>

namespace slotwise {

class client;

/// `Result` is what client::exec would have returned. Dropping a pending call does not stop it. It
/// may outlive its client.
template <class Result>
class [[nodiscard]] pending {
public:
  pending(pending&&) noexcept = default;
  pending& operator=(pending&&) noexcept = default;
  pending(const pending&) = delete;
  pending& operator=(const pending&) = delete;
  ~pending() = default;

  /// Whether get() would return at once.
  bool ready() const noexcept { return job_->ready(); }

  /// Waits, at most until the call's deadline, and hands over the result. Call it once, and not
  /// from one of the client's hooks.
  Result get() {
    job_->wait();
    return std::move(*result_);
  }

  /// Ends the call with `errc::cancelled`, unless it has ended. A command that was sent may still
  /// run. For any thread, also while another is in get().
  void cancel() const { job_->cancel(); }

private:
  friend class client;

  pending(std::shared_ptr<detail::started_job> job, Result& result) noexcept
      : job_(std::move(job)), result_(&result) {}

  std::shared_ptr<detail::started_job> job_;
  Result* result_;
};

}  // namespace slotwise
