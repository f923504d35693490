// Estimates what a live cluster holds, with commands that only read.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <slotwise/options.hpp>

#include "sizing/footprint.hpp"

namespace slotwise::program::sizing {

struct sampled_data {
  footprint total;
  std::size_t samples = 0;
  std::vector<std::string> notes;  ///< What makes the estimate less sure, as sentences.
};

/// Counts the keys of every primary, and sizes about `wanted` random ones. Throws if a primary
/// does not answer, since the total would be too low, or if there are no keys.
sampled_data sample_cluster(options settings, std::size_t wanted);

}  // namespace slotwise::program::sizing
