// The breaker's transitions.
#include "core/health.hpp"

#include <algorithm>

namespace slotwise::core {

void health::on_silence(duration silence) noexcept {
  if (silence >= std::max(timeout_, stall_after_)) {
    condition_ = std::max(condition_, ailment::silent);
  } else if (silence >= stall_after_) {
    condition_ = std::max(condition_, ailment::stalled);
  }
}

std::optional<duration> health::next_silence_limit() const noexcept {
  if (condition_ == ailment::none) return stall_after_;
  if (condition_ < ailment::silent) return std::max(timeout_, stall_after_);
  return std::nullopt;
}

// One pause delays only the commands sent while it lasts. So if slow replies go on to commands that
// were sent `stall_after` apart, with no prompt one between, it was not one short pause.
void health::on_slow_reply(time_point sent) noexcept {
  constexpr std::uint32_t enough_replies = 3;
  if (slow_replies_ == 0) first_slow_sent_ = sent;
  slow_replies_ = std::min(slow_replies_ + 1, enough_replies);
  if (slow_replies_ == enough_replies && sent - first_slow_sent_ >= stall_after_) {
    condition_ = ailment::slow;
  }
}

std::string_view health::describe() const noexcept {
  switch (condition_) {
    case ailment::none: return "healthy";
    case ailment::stalled: return "stalled";
    case ailment::slow: return "far slower than its peers";
    case ailment::refusing: return "refusing commands";
    case ailment::silent: return "silent";
    case ailment::unreachable: return "unreachable";
  }
  return {};
}

}  // namespace slotwise::core
