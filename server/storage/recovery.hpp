// Brings a store to where every segment is free, or sealed with a summary that can be trusted.
#pragma once

#include "server/storage/devices.hpp"
#include "server/storage/inventory.hpp"

namespace slotwise::storage {

/// Cuts off what a crash left unfinished. Damage goes to `damaged`, and is given up unless that
/// throws. A crash in here is harmless, as long as no new run begins before it returns.
inventory recover(device_io& io, const store_layout& layout, const store_options& options,
                  const problem_sink& damaged);

}  // namespace slotwise::storage
