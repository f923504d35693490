// A queue whose operations block in a pool of threads, for where io_uring is not allowed.
#pragma once

#include <memory>

#include "server/disk/device.hpp"
#include "server/disk/queue.hpp"

namespace slotwise::disk {

/// Throws `std::system_error` if it cannot start a thread.
std::unique_ptr<queue> make_thread_queue(device_list devices);

}  // namespace slotwise::disk
