// Whom a refresh asks, and in what order.
#pragma once

#include <vector>

#include "core/routing_table.hpp"

namespace slotwise::core {

struct source_wishes {
  /// Its last map needs a second opinion. It comes last if at all.
  const address* avoid = nullptr;
  /// The last refresh left a trouble unexplained. The connected nodes may all be cut off from their
  /// cluster, and know no better, so they are not preferred.
  bool look_further = false;
};

/// A few nodes of the map, most promising first.
std::vector<node*> pick_sources(context& shared, const routing_table& table, source_wishes wishes);

/// The seeds in random order, without those that are being dialled in vain as nodes of the map.
std::vector<address> pick_seeds(context& shared, const routing_table& table);

}  // namespace slotwise::core
