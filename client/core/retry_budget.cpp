// A sliding window of one-second buckets.
#include "core/retry_budget.hpp"

namespace slotwise::core {

using namespace std::chrono_literals;

void retry_budget::advance(time_point now) noexcept {
  for (std::size_t step = 0; step < seconds_.size() && now >= second_ends_; ++step) {
    current_ = (current_ + 1) % seconds_.size();
    seconds_[current_] = {};
    second_ends_ += 1s;
  }
  if (now >= second_ends_) second_ends_ = now + 1s;
}

bool retry_budget::spend(time_point now, std::uint32_t reserve) noexcept {
  advance(now);
  second total;
  for (const second& each : seconds_) {
    total.calls += each.calls;
    total.spent += each.spent;
  }
  const double allowed = share_ * static_cast<double>(total.calls) + reserve;
  if (static_cast<double>(total.spent + 1) > allowed) return false;
  ++seconds_[current_].spent;
  return true;
}

}  // namespace slotwise::core
