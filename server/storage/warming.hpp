// Hints to the processor that memory will be read soon. The addresses need not be valid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace slotwise::storage {

inline constexpr std::ptrdiff_t cache_line_bytes = 64;

inline void warm_line(const void* place, std::ptrdiff_t offset = 0) noexcept {
  const auto address =
      reinterpret_cast<std::uintptr_t>(place) + static_cast<std::uintptr_t>(offset);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its object.
  __builtin_prefetch(reinterpret_cast<const void*>(address));
  asm volatile("");  // GCC drops the calls of a function that only prefetches.
}

/// Only the start of a long block: the processor sees for itself that it is being read in order.
inline void warm_start(const void* block, std::uint64_t bytes) noexcept {
  const auto end = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(bytes, 2048));
  for (std::ptrdiff_t at = 0; at <= end; at += cache_line_bytes) warm_line(block, at);
}

}  // namespace slotwise::storage
