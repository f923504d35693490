// The parameter types through which commands take a length of time and a moment.
#pragma once

#include <chrono>
#include <cstdint>

namespace slotwise {

/// Made from any duration, rounded up to milliseconds. One that is too long either way, such as
/// `seconds::max()`, counts as max() or its negative, instead of overflowing.
class time_span {
public:
  /// Zero.
  constexpr time_span() noexcept = default;

  template <class Rep, class Period>
  constexpr time_span(std::chrono::duration<Rep, Period> length) noexcept {
    const double roughly = std::chrono::duration<double, std::milli>(length).count();
    if (roughly <= -static_cast<double>(longest)) {
      count_ = -longest;
    } else if (roughly < static_cast<double>(longest)) {
      count_ = std::chrono::ceil<std::chrono::milliseconds>(length).count();
    } else {
      count_ = longest;
    }
  }

  /// Some 146 million years, which leaves a server room to add the present time.
  static constexpr time_span max() noexcept {
    time_span most;
    most.count_ = longest;
    return most;
  }

  constexpr std::int64_t milliseconds() const noexcept { return count_; }

private:
  static constexpr std::int64_t longest = std::int64_t{1} << 62;

  std::int64_t count_ = 0;
};

/// Made from a time of the system clock in any unit, which is rounded and limited as a time_span.
class system_time {
public:
  template <class Duration>
  constexpr system_time(std::chrono::sys_time<Duration> when) noexcept
      : since_1970_(when.time_since_epoch()) {}

  constexpr time_span since_1970() const noexcept { return since_1970_; }

private:
  time_span since_1970_;
};

}  // namespace slotwise
