// Choosing the copy of a shard that serves a read.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <slotwise/read_policy.hpp>

namespace slotwise::core {

class node;

/// A shard's nodes, the primary first.
using copy_list = std::span<node* const>;

/// The healthiest copy other than `avoid`, and among equals one that `policy` prefers; `spin` picks
/// between those that still tie. Null if there is no other.
node* choose_copy(copy_list copies, read_policy policy, std::uint32_t spin,
                  const node* avoid = nullptr) noexcept;

/// Starts finding out what `policy` needs to know about the copies and does not know yet.
void scout(copy_list copies, read_policy policy);

/// Why choose_copy gave `chosen`, for people.
std::string explain_choice(copy_list copies, read_policy policy, const node& chosen);

}  // namespace slotwise::core
