// What a node says about its own slots.
#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/address.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::core {

using slot_set = std::bitset<slot_count>;

/// Adds `5` or `5-9` to `slots`. False if `text` is neither.
bool add_slot_run(slot_set& slots, std::string_view text);

struct slot_holdings {
  /// Reads a reply to CLUSTER NODES. Nothing if it does not describe the node that gave it.
  static std::optional<slot_holdings> parse(std::string_view cluster_nodes);

  std::string id;
  std::string run;    ///< Differs for each process, if INFO tells it.
  std::string epoch;  ///< Changes when a slot that has left comes back.
  slot_set owned;
  std::map<std::size_t, std::string> exporting;  ///< By slot, the target's id.
  std::map<std::size_t, std::string> importing;  ///< By slot, the source's epoch.
  std::map<std::string, address> targets;        ///< Of its exports, by id.
};

}  // namespace slotwise::core
