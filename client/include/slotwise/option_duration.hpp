// The type of the options that are lengths of time.
#pragma once

#include <chrono>

#include <slotwise/time_limit.hpp>

namespace slotwise {

/// Nanoseconds that any duration can be assigned to. As in a time_limit, one that is too long, such
/// as `seconds::max()`, counts as the longest instead of overflowing, and a negative one as zero.
class option_duration : public std::chrono::nanoseconds {
public:
  /// Zero.
  constexpr option_duration() noexcept : option_duration(zero()) {}

  template <class Rep, class Period>
  constexpr option_duration(std::chrono::duration<Rep, Period> length) noexcept
      : std::chrono::nanoseconds(limited(length)) {}

private:
  static constexpr std::chrono::nanoseconds limited(time_limit length) noexcept { return length; }
};

}  // namespace slotwise
