// What each slot holds, and what it cost between two surveys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "survey/survey.hpp"

namespace slotwise::program {

struct slot_load {
  hash_slot slot{};
  std::size_t shard = 0;
  std::uint64_t keys = 0;
  std::uint64_t bytes = 0;  ///< 0 if the server does not tell.
  double cpu_percent = 0;   ///< Of one core. This and the next are summed over the slot's copies.
  double network_bytes_per_second = 0;
};

/// Of the slots that some node reported on, in rising order.
std::vector<slot_load> slot_loads(const survey& before, const survey& after);

/// Why there are no figures of CPU and network, with the cure if there is one. Empty if there are.
std::string why_no_slot_costs(const survey& taken);

}  // namespace slotwise::program
