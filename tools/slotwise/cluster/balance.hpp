// Which slots to move so that the shards carry the same load. Pure.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/control/slot_set.hpp"

namespace slotwise::program {

/// A figure for each of the 16,384 slots.
using slot_weights = std::vector<double>;

double weight_of(const control::slot_set& slots, const slot_weights& weights);

enum class load_kind : std::uint8_t {
  /// Bytes, keys or slots. Any slots will do, so they go in runs.
  volume,
  /// CPU or network. A few slots may have most of it, and moving only those copies the least. A
  /// shard's hottest slot stays: it would be as hot elsewhere, and its callers would feel the
  /// pause.
  heat,
};

struct slot_move {
  std::size_t from = 0;  ///< An index of the shards, as is the next.
  std::size_t to = 0;
  control::slot_set slots;

  bool operator==(const slot_move&) const = default;
};

/// At most one move for each pair of shards, and no slot moves twice. There are none if every
/// shard's load is within `tolerance`, a fraction, of the mean.
std::vector<slot_move> plan_balance(const std::vector<control::slot_set>& shards,
                                    const slot_weights& weights, load_kind kind, double tolerance);

/// The shards' slots once `moves` are done.
std::vector<control::slot_set> after_moves(std::vector<control::slot_set> shards,
                                           const std::vector<slot_move>& moves);

}  // namespace slotwise::program
