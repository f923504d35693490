// How long a call may take.
#pragma once

#include <chrono>

#include <slotwise/wait_time.hpp>

namespace slotwise {

/// Made from any duration, or from `wait_forever`. That, and one that nanoseconds cannot hold, such
/// as `seconds::max()`, count as the longest that they can, and a negative one as zero.
class time_limit {
public:
  constexpr time_limit(wait_forever_t /*tag*/) noexcept : value_(std::chrono::nanoseconds::max()) {}

  template <class Rep, class Period>
  constexpr time_limit(std::chrono::duration<Rep, Period> limit) noexcept {
    using std::chrono::nanoseconds;
    if (std::chrono::duration<double>(limit) >= std::chrono::duration<double>(nanoseconds::max())) {
      value_ = nanoseconds::max();
    } else if (limit.count() > 0) {
      value_ = std::chrono::duration_cast<nanoseconds>(limit);
    }
  }

  constexpr operator std::chrono::nanoseconds() const noexcept { return value_; }

private:
  std::chrono::nanoseconds value_{};
};

}  // namespace slotwise
