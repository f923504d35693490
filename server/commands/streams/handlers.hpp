// The stream commands, by the files that they are in.
#pragma once

#include "server/commands/data_command.hpp"

namespace slotwise::commands::streams {

// entries.cpp
void xadd(data_call& call);
void xtrim(data_call& call);
void xdel(data_call& call);
void xlen(data_call& call);
void xrange(data_call& call);
void xrevrange(data_call& call);
void xsetid(data_call& call);

// reading.cpp
void xread(data_call& call);
void xreadgroup(data_call& call);

// groups.cpp
void xgroup_create(data_call& call);
void xgroup_setid(data_call& call);
void xgroup_destroy(data_call& call);
void xgroup_createconsumer(data_call& call);
void xgroup_delconsumer(data_call& call);
void xack(data_call& call);

// claims.cpp
void xclaim(data_call& call);
void xautoclaim(data_call& call);

// pending.cpp
void xpending(data_call& call);

// info.cpp
void xinfo_consumers(data_call& call);
void xinfo_groups(data_call& call);
void xinfo_stream(data_call& call);

}  // namespace slotwise::commands::streams
