// A scenario laid over one cluster's map: which nodes each step strikes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <slotwise/topology.hpp>

#include "drill/scenario.hpp"

namespace slotwise::program::drill {

struct planned_step : step {
  std::vector<address> nodes;       ///< Those that get the fault.
  std::vector<address> involved;    ///< Those, and the one that is lent slots.
  std::vector<std::size_t> shards;  ///< Those whose primaries are involved.
  std::string target;               ///< To begin a sentence with: `Shard 0 (10.0.0.1:7000)`.
  std::string place;                ///< To begin a message with. Empty unless it is from a file.

  bool involves(const address& member) const;
};

/// Shards and primaries are those of `map`, whatever the steps do to them.
struct plan {
  /// Throws a `usage_error` if the map lacks what a step names, or two steps strike one node at
  /// once. Without objectives, the healthy shards must answer 99%, or all if none is healthy.
  plan(scenario wanted, topology cluster);

  /// Throws unless each objective has a shard to watch.
  void require_watched_shards() const;

  scenario asked;
  topology map;
  std::vector<planned_step> steps;  ///< In the order of their start.
  std::vector<bool> is_target;      ///< By shard.
};

bool strikes(const step& wanted, const topology& map, const node_info& node);

/// The shard that `reshard` lends the slots of `lender` to.
std::size_t borrower_of(std::size_t lender, const topology& map);

/// The primary first.
std::vector<node_info> members_of(const shard& copies);

/// The shard of `map` that has `node`, or null.
const shard* shard_with(const address& node, const topology& map);

}  // namespace slotwise::program::drill
