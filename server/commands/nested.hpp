// Commands that run inside another: those of a transaction, and those that a script calls.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "server/commands/call_scope.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::commands {

enum class nested_refusal : std::uint8_t {
  none,
  unknown_command,
  wrong_arity,
  not_nestable,  ///< It is about the connection or the node.
  key_too_long,
  other_slot,
  moves,  ///< The outer command has no slot yet. It should return, to be run anew in this one.
};

struct nested_command {
  const command* what = nullptr;  ///< Null only if it is unknown.
  nested_refusal refusal = nested_refusal::none;
};

/// `words` is not empty.
nested_command check_nested(const data_call& outer, std::span<const std::string_view> words);

/// Runs a command that has passed those checks, in the transaction of `outer`. It never blocks.
/// Views that the transaction gave before end here.
void run_nested(const data_call& outer, const command& what,
                std::span<const std::string_view> words, reply_writer& reply);

}  // namespace slotwise::commands
