// A logarithmic histogram that forgets by halving.
#include "core/hedge_delay.hpp"

#include <algorithm>
#include <bit>

namespace slotwise::core {
namespace {

constexpr std::uint32_t recompute_every = 32;
constexpr std::uint32_t remembered_samples = 16384;

std::size_t bucket_of(duration latency) {
  const auto us =
      static_cast<std::uint32_t>(std::clamp<std::int64_t>(latency.count() / 1000, 4, INT32_MAX));
  const auto shift = static_cast<unsigned>(std::bit_width(us)) - 3;
  return 4 * shift + ((us >> shift) & 3U);
}

duration upper_bound(std::size_t bucket) {
  return std::chrono::microseconds((5 + bucket % 4) << (bucket / 4));
}

}  // namespace

void hedge_delay::add_sample(duration latency) noexcept {
  ++counts_[bucket_of(latency)];
  if (++total_ % recompute_every == 0) recompute();
}

void hedge_delay::recompute() noexcept {
  std::size_t bucket = 0;
  for (std::uint32_t below = counts_[0]; below < total_ - total_ / 20;) below += counts_[++bucket];
  delay_ = std::max(minimum_, 2 * upper_bound(bucket));

  if (total_ < remembered_samples) return;
  total_ = 0;
  for (std::uint32_t& count : counts_) total_ += count /= 2;
}

}  // namespace slotwise::core
