// What a drill found, apart from how it is shown.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

#include "drill/plan.hpp"
#include "drill/scoreboard.hpp"

namespace slotwise::program::drill {

/// False, too, without a call.
inline bool meets(const figures& calls, const objective& goal) noexcept {
  const auto percent = calls.percent();
  return percent && *percent >= goal.percent && (!goal.p99 || (calls.p99 && calls.p99 <= goal.p99));
}

struct contender_report : score {
  std::string name;
  std::optional<double> in_zone_percent;  ///< Of all reads sent, if the zones are known.

  std::size_t missed(const std::vector<objective>& goals) const {
    std::size_t count = 0;
    for (std::size_t i = 0; i < goals.size(); ++i) count += meets(objectives[i], goals[i]) ? 0 : 1;
    return count;
  }
};

struct step_report {
  std::string effect;       ///< See fault::effect.
  std::uint64_t count = 0;  ///< See fault_kind::counts.
};

/// The moment at which a step really began, or was undone on all of its nodes.
struct step_event {
  std::size_t step = 0;
  bool begins = true;
  std::chrono::system_clock::time_point time;
  duration length{};  ///< That is left for it, or that it took.
};

struct failover {
  std::size_t shard = 0;
  address from;
  address to;
  std::string command;  ///< That fails it back. Empty if the drill did not strike the shard.
  bool failed_back = false;
  bool forced = false;  ///< By the drill, since no replica took over by itself.
};

struct report {
  const plan& drill;
  std::string engine;
  std::chrono::system_clock::time_point began;
  std::size_t length_seconds = 0;  ///< As planned.
  std::size_t samples_per_second = 1;
  std::vector<step_report> steps;  ///< As in the plan.

  /// The first is slotwise, and decides the verdict. None if there was no load.
  std::vector<contender_report> contenders;
  bool complete = false;  ///< It ran to its end.
  bool interrupted = false;
  std::vector<std::string> problems;  ///< Faults that did not hold, and what was not undone.
  std::optional<std::vector<failover>> failovers;  ///< Absent if the cluster would not tell.

  /// The shards in which a replica had to take over by itself, and was not seen to.
  std::vector<std::size_t> missed_takeovers() const {
    std::vector<std::size_t> shards = drill.asked.takeovers;
    for (const failover& change : failovers.value_or(std::vector<failover>())) {
      if (!change.forced) std::erase(shards, change.shard);
    }
    return shards;
  }

  bool passed() const {
    return complete && problems.empty() && missed_takeovers().empty() &&
           (contenders.empty() || contenders.front().missed(drill.asked.objectives) == 0);
  }
};

}  // namespace slotwise::program::drill
