// Loading a cluster that the user names.
#pragma once

#include <cstddef>
#include <string>

#include "clients/offered_load.hpp"
#include "report.hpp"

namespace slotwise::bench {

struct cluster_load {
  options settings;
  load_shape shape;
  bool fill = true;  ///< Set every key first.
  std::size_t rounds = 5;
  clock::duration round_time = std::chrono::seconds(1);
};

/// False if any call failed.
bool measure_cluster(const cluster_load& wanted, report& out);

}  // namespace slotwise::bench
