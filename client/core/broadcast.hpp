// Commands that mean the whole data set, such as DBSIZE, KEYS and FLUSHALL.
#pragma once

#include <span>

#include <slotwise/detail/call.hpp>

namespace slotwise::core {

class dispatcher;
class node;

/// Runs `whole`, which is not live, on each of `targets`, and completes it with one reply: integers
/// are summed, arrays joined, and of strings any one is taken. It fails if any part does.
void broadcast(detail::call& whole, std::span<node* const> targets, dispatcher& path);

}  // namespace slotwise::core
