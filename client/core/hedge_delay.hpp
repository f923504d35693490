// How late a read must be before a second copy is asked.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/environment.hpp"

namespace slotwise::core {

/// Twice the 95th percentile of recent reads, over all nodes: measured per node, a sick one would
/// set its own standard.
class hedge_delay {
public:
  explicit hedge_delay(duration minimum) noexcept : minimum_(minimum) {}

  void add_sample(duration latency) noexcept;

  /// Nothing until there are enough samples to know what is usual.
  std::optional<duration> get() const noexcept { return delay_; }

private:
  void recompute() noexcept;

  duration minimum_;
  std::optional<duration> delay_;
  std::array<std::uint32_t, 128> counts_{};  // Four buckets for each power of two of microseconds.
  std::uint32_t total_ = 0;
};

}  // namespace slotwise::core
