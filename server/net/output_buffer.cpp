// Keeping a client's output in one string.
#include "server/net/output_buffer.hpp"

#include <algorithm>

#include "server/net/limits.hpp"

namespace slotwise::server {
namespace {

constexpr std::size_t max_spare_output_bytes = 64 * limits::kib;

}  // namespace

void output_buffer::take(std::string& bytes) {
  if (text().empty()) {
    text_.swap(bytes);
  } else {
    text_.append(bytes);
  }
}

void output_buffer::delay(std::size_t offset, time_point time) {
  if (delays_.empty() || delays_.back().since != time) delays_.push_back({offset, time});
}

void output_buffer::release(time_point time) {
  delays_.erase(delays_.begin(), std::ranges::upper_bound(delays_, time, {}, &delayed::since));
}

std::optional<output_buffer::time_point> output_buffer::delayed_since() const noexcept {
  return delays_.empty() ? std::nullopt : std::optional(delays_.front().since);
}

void output_buffer::sent(std::size_t bytes) {
  sent_ += bytes;
  if (unsent_bytes() == 0) return discard();
  // For a client that always stays a little behind. More is appended only below the backlog.
  if (sent_ >= unsent_bytes() && unsent_bytes() < limits::after_auth.backlog_bytes) {
    text_.substr(sent_).swap(text_);
    for (delayed& each : delays_) each.offset -= sent_;
    sent_ = 0;
  }
}

void output_buffer::discard() {
  if (!std::exchange(borrowed_, false)) return;
  clear_and_trim(text_, max_spare_output_bytes);
  pool_.give(std::exchange(text_, {}));
  clear_and_trim(delays_, 0);
  sent_ = 0;
}

}  // namespace slotwise::server
