// Where `doctor` draws its lines.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace slotwise::program::doctor {

struct limits {
  double hot_percent = 5;    ///< Of one core, for one slot.
  double full_percent = 85;  ///< Of a node's memory limit or store.
  std::chrono::nanoseconds slow = std::chrono::milliseconds(100);
  std::chrono::nanoseconds since = std::chrono::hours(1);  ///< How far back slow commands count.
  int certificate_days = 14;
};

/// In the order in which their findings are listed, the gravest first.
std::vector<std::string> check_names();

}  // namespace slotwise::program::doctor
