// How long a server waits on a blocking command's behalf.
#pragma once

#include <chrono>
#include <cstdint>

#include <slotwise/time_span.hpp>

namespace slotwise {

struct wait_forever_t {
  explicit wait_forever_t() = default;
};

/// In place of a wait: no limit. Such a call has no deadline, whatever its timeout, and ends only
/// with a reply, a failure or a cancellation. In place of a timeout: the longest, which is a year.
inline constexpr wait_forever_t wait_forever{};

/// Made from `wait_forever`, or from any duration, rounded up to milliseconds. Zero or less counts
/// as 1 ms, so a wait that is computed from a deadline never turns into one without a limit. One
/// that reaches time_span::max(), such as `seconds::max()`, has no limit.
class wait_time {
public:
  constexpr wait_time(wait_forever_t /*tag*/) noexcept {}

  template <class Rep, class Period>
  constexpr wait_time(std::chrono::duration<Rep, Period> wait) noexcept {
    const std::int64_t count = time_span(wait).milliseconds();
    if (count < time_span::max().milliseconds()) count_ = count > 0 ? count : 1;
  }

  /// As servers take it: zero for no limit.
  constexpr std::int64_t milliseconds() const noexcept { return count_; }

private:
  std::int64_t count_ = 0;
};

}  // namespace slotwise
