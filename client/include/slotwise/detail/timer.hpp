// A place in the core's timer queue. Not for users.
#pragma once

#include <chrono>
#include <cstdint>

#include <slotwise/detail/intrusive_list.hpp>

namespace slotwise::detail {

struct timer : list_hook<timer> {
  static constexpr std::uint32_t not_in_heap = UINT32_MAX;

  std::chrono::steady_clock::time_point due;
  std::uint32_t heap_index = not_in_heap;
};

}  // namespace slotwise::detail
