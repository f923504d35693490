// Whom a refresh asks, and in what order.
#pragma once

#include <vector>

#include "core/routing_table.hpp"

namespace slotwise::core {

/// A few nodes of the map, most promising first. `avoid` comes last if at all.
std::vector<node*> pick_sources(context& shared, const routing_table& table, const address* avoid);

/// The seeds in random order, without those that are being dialled in vain as nodes of the map.
std::vector<address> pick_seeds(context& shared, const routing_table& table);

}  // namespace slotwise::core
