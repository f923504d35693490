// How much memory the process holds.
#pragma once

#include <cstddef>

namespace slotwise::sim {

/// The bytes that are allocated just now, as the allocator in use counts them.
std::size_t heap_bytes();

}  // namespace slotwise::sim
