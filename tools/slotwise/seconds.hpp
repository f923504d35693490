// Durations as the plain numbers that rates and JSON need.
#pragma once

#include <chrono>

namespace slotwise::program {

inline double in_seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace slotwise::program
