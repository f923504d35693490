// Availability and tail latency of a set of calls.
#include "drill/tally.hpp"

#include <algorithm>
#include <bit>

namespace slotwise::program::drill {

std::optional<double> figures::percent() const noexcept {
  if (calls == 0) return std::nullopt;
  return 100 * static_cast<double>(answered) / static_cast<double>(calls);
}

void tally::add_answer(duration latency) {
  const auto exact = static_cast<std::uint64_t>(latency.count());
  const std::uint64_t step = std::max(std::bit_floor(exact) / 128, std::uint64_t{1});
  ++answers_by_latency_[duration((exact + step - 1) / step * step)];
}

tally& tally::operator+=(const tally& other) {
  calls_ += other.calls_;
  for (const auto& [latency, count] : other.answers_by_latency_) {
    answers_by_latency_[latency] += count;
  }
  return *this;
}

figures tally::read() const {
  const std::uint64_t p99_rank = calls_ - (calls_ / 100);
  figures total{.calls = calls_};
  for (const auto& [latency, count] : answers_by_latency_) {
    total.answered += count;
    if (!total.p50 && 2 * total.answered >= calls_) total.p50 = latency;
    if (!total.p99 && total.answered >= p99_rank) total.p99 = latency;
  }
  return total;
}

}  // namespace slotwise::program::drill
