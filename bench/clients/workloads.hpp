// What can be measured.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "contenders.hpp"
#include "report.hpp"

namespace slotwise::bench {

using clock = std::chrono::steady_clock;

inline double in_microseconds(clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

/// Work that every contender does in turn, on a healthy cluster.
struct workload {
  std::string name;
  std::string description;
  /// One round of about `time`. Nothing if the contender cannot do this work.
  std::function<std::optional<figures>(const contender&, const data_set&, clock::duration time)>
      run;
};

std::vector<workload> all_workloads();

/// Something that goes wrong in a cluster of its own, and what that costs slotwise.
struct incident {
  std::string name;
  std::string description;
  /// Adds one round to `results`.
  std::function<void(const placement&, std::size_t value_bytes, comparison& results)> run;
};

std::vector<incident> all_incidents();

}  // namespace slotwise::bench
