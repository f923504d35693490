// Names the stream commands' handlers.
#include "server/commands/streams/handlers.hpp"

#include <array>

namespace slotwise::commands {

std::span<const data_command> stream_commands() noexcept {
  static constexpr auto table = std::to_array<data_command>({
      {"xack", streams::xack, true},
      {"xadd", streams::xadd, true},
      {"xautoclaim", streams::xautoclaim, true},
      {"xclaim", streams::xclaim, true},
      {"xdel", streams::xdel, true},
      {"xgroup|create", streams::xgroup_create, true},
      {"xgroup|createconsumer", streams::xgroup_createconsumer, true},
      {"xgroup|delconsumer", streams::xgroup_delconsumer, true},
      {"xgroup|destroy", streams::xgroup_destroy, true},
      {"xgroup|setid", streams::xgroup_setid, true},
      {"xinfo|consumers", streams::xinfo_consumers, true},
      {"xinfo|groups", streams::xinfo_groups, true},
      {"xinfo|stream", streams::xinfo_stream, true},
      {"xlen", streams::xlen, true},
      {"xpending", streams::xpending, true},
      {"xrange", streams::xrange, true},
      {"xread", streams::xread, true},
      {"xreadgroup", streams::xreadgroup, true},
      {"xrevrange", streams::xrevrange, true},
      {"xsetid", streams::xsetid, true},
      {"xtrim", streams::xtrim, true},
  });
  return table;
}

}  // namespace slotwise::commands
