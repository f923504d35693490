// The allowance that keeps retries and hedges from multiplying an overload.
#pragma once

#include <array>
#include <cstdint>

#include "core/environment.hpp"

namespace slotwise::core {

/// Allows a share of the calls of the last ten seconds, all at once if need be.
class retry_budget {
public:
  retry_budget(double share, std::uint32_t reserve) noexcept : share_(share), reserve_(reserve) {}

  void count_call(time_point now) noexcept {
    if (now >= second_ends_) advance(now);
    ++seconds_[current_].calls;
  }

  /// A retry may use the reserve, since without it the call fails.
  bool spend_on_retry(time_point now) noexcept { return spend(now, reserve_); }
  bool spend_on_hedge(time_point now) noexcept { return spend(now, 0); }

private:
  struct second {
    std::uint64_t calls = 0;
    std::uint64_t spent = 0;
  };

  void advance(time_point now) noexcept;
  bool spend(time_point now, std::uint32_t reserve) noexcept;

  double share_;
  std::uint32_t reserve_;
  std::array<second, 10> seconds_{};
  std::size_t current_ = 0;
  time_point second_ends_;
};

}  // namespace slotwise::core
