// The cheapest machines that hold some data, in DRAM and on SSD.
#pragma once

#include <cstdint>
#include <optional>

#include "sizing/footprint.hpp"
#include "sizing/prices.hpp"

namespace slotwise::program::sizing {

/// What one copy of the data needs, and how much of a machine it may have.
struct demand {
  double memory_bytes = 0;
  double ssd_bytes = 0;  ///< 0 for data in DRAM.
  double memory_share = 1;
  double ssd_share = 1;
  double reserved_memory_bytes = 0;  ///< On each machine, within its share.
};

/// One node on each machine.
struct fleet {
  machine_type machine;
  std::int64_t shards = 0;
  std::int64_t nodes = 0;
  double memory_percent = 0;  ///< Of a machine's, that the data takes.
  double ssd_percent = 0;
  machine_type voter;  ///< Runs only etcd, where there are too few nodes for a majority.
  std::int64_t voters = 0;
  std::int64_t monthly_cents = 0;
};

/// Nothing if no machine type can do it with as many shards as there are slots. Throws if the cost
/// is beyond counting.
std::optional<fleet> cheapest_fleet(const demand& needed, std::int64_t copies,
                                    const price_list& prices);

}  // namespace slotwise::program::sizing
