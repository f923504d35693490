// Numbers that tell one run of the program from any other.
#pragma once

#include <cstdint>
#include <random>

namespace slotwise::program {

inline std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

}  // namespace slotwise::program
