// LCS, the one string command that has an algorithm.
#pragma once

#include "server/commands/data_command.hpp"

namespace slotwise::commands {

void longest_common_subsequence(data_call& call);

}  // namespace slotwise::commands
