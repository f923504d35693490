// What a client is told when the store refuses an attempt.
#include "server/commands/node_command.hpp"

#include <cassert>

namespace slotwise::commands {

std::string_view error_for(storage::outcome failure) noexcept {
  switch (failure) {
    case storage::outcome::full:
      return "OOM the store or its file system has no room for a write of this size: change less "
             "at a time, delete keys, raise --capacity, or use --when-full evict (which takes no "
             "value near the capacity)";
    case storage::outcome::too_large:
      return "ERR the command reads or writes more than the store takes at once (1 GiB): split it";
    case storage::outcome::unreadable:
      return "IOERR a stored record is damaged or unreadable: see the server's log, and delete or "
             "overwrite the key";
    case storage::outcome::read_only:
      return "MISCONF the store can make nothing more durable, because a write to its device "
             "failed or the server is stopping: see the server's log";
    case storage::outcome::done:
    case storage::outcome::again: break;
  }
  assert(false);
  return "ERR internal error";
}

}  // namespace slotwise::commands
