// Reading keys from a server with the commands of their types, which all engines answer alike.
// Nothing here writes.
#pragma once

#include <cstddef>
#include <vector>

#include <slotwise/result.hpp>

#include "transfer/database.hpp"
#include "transfer/digest.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

/// A collection within both limits is read by one command, and so at one instant.
inline constexpr std::size_t max_whole_elements = 1024;
inline constexpr std::size_t max_group_bytes = std::size_t{4} << 20U;

/// Gives a record for each key, in order, in groups of about `max_group_bytes` or of one string.
/// With `lists_at_once`, even a large list is read by one command.
void read_records(database& from, const word_vector& keys, const group_visitor& visit,
                  bool lists_at_once = false);

std::vector<result<digest>> read_digests(database& from, const word_vector& keys);

}  // namespace slotwise::program::transfer
