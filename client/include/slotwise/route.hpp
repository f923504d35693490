// Which node serves a key, and why.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <slotwise/slot.hpp>
#include <slotwise/topology.hpp>

namespace slotwise {

/// The state of a node's circuit breaker.
enum class node_state : std::uint8_t {
  healthy,
  suspect,  ///< Stalled or slow: reads avoid it, and it may hold only a few calling threads.
  open,     ///< Unreachable or long silent: calls that cannot go elsewhere fail at once.
};

std::string_view to_string(node_state state) noexcept;
std::string_view to_string(node_role role) noexcept;

/// Where a read would go just now. Writes go where `read_policy::primary` does.
struct route {
  hash_slot slot{};
  address node;
  node_role role = node_role::primary;
  std::string zone;  ///< The node's; empty if unknown.
  node_state state = node_state::healthy;
  std::string reason;  ///< For people. The wording may change.
};

}  // namespace slotwise
