// The first checks of a request, in Valkey's order.
#include "server/net/request.hpp"

#include <slotwise/proto/text.hpp>

#include "server/commands/numbers.hpp"

namespace slotwise::server {
namespace {

/// If not, there is no telling which words are keys.
bool counts_its_pairs(const request& asked) noexcept {
  const std::int64_t pairs = commands::parse_integer(asked.words[1]).value_or(0);
  return pairs > 0 && pairs <= (std::ssize(asked.words) - 2) / 2;
}

}  // namespace

std::string check_request(request& asked, bool authenticated) {
  const commands::command* const what = asked.what;
  if (!authenticated && (what == nullptr || !what->runs(commands::runs::before_auth))) {
    return "NOAUTH Authentication required.";
  }
  if (what == nullptr) return commands::unknown_command_error(asked.words);
  if (!what->takes(asked.words.size()) || (what->data == nullptr && what->node == nullptr)) {
    return commands::arity_error(*what);
  }

  if (what->info.movable == proto::movable_keys::counted_pairs && !counts_its_pairs(asked)) {
    return {};
  }

  std::string refusal;
  for_each_key(asked, [&](std::string_view key) {
    if (key.size() > storage::max_key_bytes) {
      refusal =
          "ERR key is too long: the limit is " + std::to_string(storage::max_key_bytes) + " bytes";
      return false;
    }
    const hash_slot slot = slot_of(key);
    if (asked.has_keys && slot != asked.slot) {
      refusal = "CROSSSLOT Keys in request don't hash to the same slot";
      return false;
    }
    asked.slot = slot;
    asked.has_keys = true;
    return true;
  });
  return refusal;
}

bool looks_like_http(const request& asked) noexcept {
  return asked.what == nullptr && (proto::equal_ignoring_case(asked.words.front(), "post") ||
                                   proto::equal_ignoring_case(asked.words.front(), "host:"));
}

}  // namespace slotwise::server
