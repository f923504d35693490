// One seed of the crash simulation: a store's life of random work, faults, crashes and recoveries.
#pragma once

#include <cstdint>
#include <iosfwd>

#include "server/storage/store_clients.hpp"

namespace slotwise::test {

struct crash_counts {
  std::uint64_t power_cuts = 0;
  std::uint64_t kills = 0;
  std::uint64_t crashes_in_recovery = 0;  ///< Of those two.
  std::uint64_t crashes_when_full = 0;    ///< Likewise, at over 90% of the limit.
  std::uint64_t device_failures = 0;
  std::uint64_t torn_writes = 0;
  std::uint64_t lost_writes = 0;
  std::uint64_t lost_commits = 0;
  std::uint64_t cleaned_segments = 0;
  std::uint64_t evicted_keys = 0;
  std::uint64_t expired_keys = 0;
  client_counts clients;
};

/// Adds to `counts`. Throws, saying what went wrong. `trace` is told of each run and crash.
void run_crashes(std::uint64_t seed, crash_counts& counts, std::ostream& trace);

}  // namespace slotwise::test
