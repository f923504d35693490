// The commands on all of the node's keys.
#pragma once

#include <cstdint>

#include <slotwise/slot.hpp>

#include "server/commands/node_command.hpp"

namespace slotwise::commands {

/// Writes the whole reply of CLUSTER GETKEYSINSLOT: at most `count` keys, or an error.
task reply_with_keys_in_slot(node_call& call, hash_slot slot, std::uint64_t count);

}  // namespace slotwise::commands
