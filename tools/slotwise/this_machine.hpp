// Telling whether a server is on this machine.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace slotwise::program {

/// Whether `host` is `localhost` or a loopback address. Looks up no name.
bool is_loopback(const std::string& host);

/// Whether `process` can be seen to hold a listening TCP socket on `port`.
bool listens_on(pid_t process, std::uint16_t port);

}  // namespace slotwise::program
