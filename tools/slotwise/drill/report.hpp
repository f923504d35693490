// What a drill found, apart from how it is shown.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

#include "drill/schedule.hpp"
#include "drill/scoreboard.hpp"

namespace slotwise::program::drill {

struct contender_report {
  std::string name;
  std::vector<std::vector<figures>> seconds;  ///< By second and shard.
  window_score during_fault;
  window_score after_first_second;
  std::string first_healthy_failure;
  std::optional<double> in_zone_percent;  ///< Of all reads sent, if the zones are known.

  /// False, too, if no call was due on a healthy shard.
  bool met(double objective_percent) const noexcept {
    const auto percent = during_fault.healthy.percent();
    return percent && *percent >= objective_percent;
  }
};

struct failover {
  std::size_t shard = 0;
  address from;
  address to;
};

struct report {
  settings wanted;
  std::vector<address> primaries;  ///< By shard, at the start.
  std::string effect;              ///< See fault::effect.
  window fault;

  std::vector<contender_report> contenders;  ///< The first is slotwise, and decides the verdict.
  bool interrupted = false;
  std::optional<std::vector<failover>> failovers;  ///< Absent if the cluster would not tell.

  bool passed() const noexcept {
    return !interrupted && contenders.front().met(wanted.objective_percent);
  }
};

}  // namespace slotwise::program::drill
