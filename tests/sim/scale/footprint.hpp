// The memory that the core needs for a cluster of 2,000 nodes.
#pragma once

#include <cstddef>

namespace slotwise::sim {

struct footprint {
  std::size_t unconnected_bytes = 0;  ///< With the map, and before any call.
  std::size_t connections = 0;        ///< How many the next figure is the mean of.
  std::size_t idle_connection_bytes = 0;
};

/// The connections have each carried a burst before they fell idle.
footprint measure_footprint();

}  // namespace slotwise::sim
