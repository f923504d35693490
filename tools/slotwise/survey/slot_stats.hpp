// What CLUSTER SLOT-STATS says of each slot that a node holds.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <slotwise/command.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::program {

/// A figure is absent if the server does not keep it.
struct slot_figures {
  hash_slot slot{};
  std::optional<std::uint64_t> keys;
  std::optional<std::uint64_t> bytes;
  std::optional<std::uint64_t> cpu_usec;       ///< A counter.
  std::optional<std::uint64_t> network_bytes;  ///< A counter, of both directions.
};

/// Gives the slots in rising order.
command<std::vector<slot_figures>> slot_stats_question();

}  // namespace slotwise::program

template <>
struct slotwise::decoder<slotwise::program::slot_figures> {
  static bool decode(resp::view from, program::slot_figures& to);
};
