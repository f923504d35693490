// The checks of `doctor`: each reads the evidence, and says what is wrong and what to do.
#pragma once

#include <string>
#include <vector>

#include <slotwise/options.hpp>

#include "doctor/limits.hpp"
#include "survey/slot_load.hpp"

namespace slotwise::program::doctor {

/// Two surveys give rates, and tell a lasting state from a change that was under way.
struct evidence {
  const survey& before;
  const survey& after;
  const std::vector<slot_load>& slots;
  const options& settings;
  const doctor::limits& limits;
};

struct finding {
  std::string problem;
  std::string cure;
};

struct verdict {
  std::vector<finding> findings;
  std::string gap;  ///< Why the check could not be made in full. Empty if it was.
};

/// Such as `10.0.0.1:7000, the primary of shard 2,`.
std::string introduce(const surveyed_node& node);

/// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& names);

// The cluster's shape.
verdict check_reach(const evidence& seen);
verdict check_coverage(const evidence& seen);
verdict check_agreement(const evidence& seen);
verdict check_replicas(const evidence& seen);
verdict check_copies_by_zone(const evidence& seen);
verdict check_primaries_by_zone(const evidence& seen);

// Its load.
verdict check_disks(const evidence& seen);
verdict check_space(const evidence& seen);
verdict check_hot_slots(const evidence& seen);
verdict check_large_slots(const evidence& seen);
verdict check_slow_commands(const evidence& seen);

/// The only one that talks to the nodes itself.
verdict check_certificates(const evidence& seen);

control::slot_set every_slot();

/// For slots that no node serves.
finding uncovered(const control::slot_set& slots);

}  // namespace slotwise::program::doctor
