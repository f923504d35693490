// One random run: a cluster, options, calls and faults, all made up from one seed.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>

#include <slotwise/stats.hpp>

namespace slotwise::sim {

struct run_report {
  std::string violation;  ///< Empty if every promise was kept.
  std::uint64_t digest = 0;
  std::uint64_t calls = 0;
  stats counted;  ///< By the client, at the end.
};

/// Loads the client under faults, heals everything, demands that all be well, and closes it.
run_report run_seed(std::uint64_t seed, std::ostream* trace = nullptr);

}  // namespace slotwise::sim
