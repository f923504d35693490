// How many processors this process can keep busy.
#pragma once

#include <cstdint>

namespace slotwise::server {

/// Those that it may run on, or fewer if its container has a quota. At least 1.
std::uint64_t usable_cores();

}  // namespace slotwise::server
