// Checking and running a command inside another.
#include "server/commands/nested.hpp"

#include <chrono>

#include "server/commands/command_keys.hpp"
#include "server/commands/tracking.hpp"

namespace slotwise::commands {

nested_command check_nested(const data_call& outer, std::span<const std::string_view> words) {
  using enum nested_refusal;
  const command* const what = command_for(words);
  if (what == nullptr) return {what, unknown_command};
  if (!what->takes(words.size()) || !what->has_handler()) return {what, wrong_arity};
  if (what->nested_handler() == nullptr) return {what, not_nestable};

  call_scope& scope = *outer.scope;
  std::optional<hash_slot> slot = scope.slot;
  if (const key_problem problem = check_keys(*what, words, slot); problem != key_problem::none) {
    return {what, problem == key_problem::too_long ? key_too_long : other_slot};
  }
  if (slot == scope.slot) return {what, none};
  scope.moves_to = slot;
  return {what, moves};
}

void run_nested(const data_call& outer, const command& what,
                std::span<const std::string_view> words, reply_writer& reply) {
  using clock = std::chrono::steady_clock;
  outer.data.next_command();
  const std::size_t start = reply.written().size();
  const clock::time_point began = clock::now();
  data_call inner{words, outer.data, reply, outer.max_reply_bytes, nullptr, outer.scope};
  what.nested_handler()(inner);
  if (outer.scope->tracked != nullptr) note_reads(*outer.scope, what, words);
  const std::string_view answer = reply.written().substr(start);
  outer.scope->count(what.index, clock::now() - began,
                     answer.starts_with('-') ? answer : std::string_view());
}

}  // namespace slotwise::commands
