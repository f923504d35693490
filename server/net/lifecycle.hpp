// A server's life, from opening its port to closing its store.
#pragma once

#include "server/node/settings.hpp"

namespace slotwise::server {

/// Serves until SIGTERM, SIGINT or SHUTDOWN, and gives the exit status. Call it before any other
/// thread has started. Throws if the server cannot start, with the cause and the cure.
int serve(const settings& config);

/// Verifies a store that no server has open, prints what it found, and gives the exit status.
int check(const settings& config);

}  // namespace slotwise::server
