// What the request path needs in order to track a client's reads.
#pragma once

#include <span>
#include <string_view>

#include "server/commands/call_scope.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::messages {
class recipient;
}

namespace slotwise::commands {

/// Tracks the keys of a command that only reads. `scope.tracked` is set.
void note_reads(const call_scope& scope, const command& what,
                std::span<const std::string_view> words);

/// Whether CLIENT CACHING would succeed with this word.
bool may_say_caching(const messages::recipient& client, std::string_view word) noexcept;

/// CLIENT CACHING as a command that runs on any slot, and only answers OK.
const command& caching_in_round();

}  // namespace slotwise::commands
