// A queue on io_uring.
#pragma once

#include <memory>

#include "server/disk/device.hpp"
#include "server/disk/queue.hpp"

namespace slotwise::disk {

/// Throws `std::system_error` if the kernel forbids io_uring or is older than 5.6.
std::unique_ptr<queue> make_uring_queue(device_list devices);

}  // namespace slotwise::disk
