// Tells a client where the keys are among a command's words.
#pragma once

#include <cstddef>

#include <slotwise/proto/command_table.hpp>

#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

/// Writes the entries `begin_search` and `find_keys` for one of a command's `specs` key
/// specifications.
void write_key_search(reply_writer& reply, const proto::command_info& info, std::size_t spec,
                      std::size_t specs);

}  // namespace slotwise::commands
