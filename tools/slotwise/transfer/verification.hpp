// Comparing the target with the source, and mending it.
#pragma once

#include <chrono>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/outcome.hpp"
#include "transfer/record.hpp"
#include "transfer/writer.hpp"

namespace slotwise::program::transfer {

/// Holds the source's keys against the target's. With `mender`, those that differ are copied.
std::vector<outcome> compare_keys(std::vector<record>& group, database& target,
                                  std::chrono::nanoseconds ttl_tolerance, writer* mender);

/// Finds those of the target's keys that the source lacks, and deletes them if so told.
std::vector<outcome> find_extra_keys(const word_vector& keys, database& source, database& target,
                                     bool deletes);

}  // namespace slotwise::program::transfer
