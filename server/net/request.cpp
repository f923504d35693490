// The first checks of a request, in Valkey's order.
#include "server/net/request.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

#include "server/commands/command_keys.hpp"

namespace slotwise::server {

std::string check_request(request& asked, bool authenticated) {
  const commands::command* const what = asked.what;
  if (!authenticated && (what == nullptr || !what->runs(commands::runs::before_auth))) {
    return "NOAUTH Authentication required.";
  }
  if (what == nullptr) return commands::unknown_command_error(asked.words);
  if (!what->takes(asked.words.size()) || !what->has_handler()) {
    return commands::arity_error(*what);
  }

  std::optional<hash_slot> slot;
  const commands::key_problem problem = commands::check_keys(*what, asked.words, slot);
  asked.has_keys = slot.has_value();
  asked.slot = slot.value_or(hash_slot());
  if (problem == commands::key_problem::none) return {};
  if (problem == commands::key_problem::other_slot) return std::string(commands::cross_slot_error);
  return "ERR key is too long: the limit is " + std::to_string(storage::max_key_bytes) + " bytes";
}

bool may_block(const request& asked) noexcept {
  const proto::command_info& info = asked.what->info;
  if (!info.has(proto::flag::blocking)) return false;
  return info.movable != proto::movable_keys::streams ||
         std::ranges::any_of(asked.words, [](std::string_view word) {
           return proto::equal_ignoring_case(word, "block");
         });
}

// Were MULTI refused, what follows it might run as plain commands once the script has ended.
bool runs_while_busy(const request& asked) noexcept {
  return asked.what->runs(commands::runs::before_auth | commands::runs::despite_faults) ||
         asked.is("multi") || asked.is("discard") || asked.is("unwatch");
}

bool looks_like_http(const request& asked) noexcept {
  return asked.what == nullptr && (proto::equal_ignoring_case(asked.words.front(), "post") ||
                                   proto::equal_ignoring_case(asked.words.front(), "host:"));
}

}  // namespace slotwise::server
