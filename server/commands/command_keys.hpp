// The keys among a command's words, and the slot that they share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <slotwise/slot.hpp>

#include "server/commands/numbers.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::commands {

/// Calls `visit(key)` for each key, until it gives false. The arity has been checked.
template <class Visit>
void for_each_key(const command& what, std::span<const std::string_view> words, Visit visit) {
  const proto::command_info& info = what.info;
  if (info.movable != proto::movable_keys::none) {
    for (const std::string_view key : proto::keys_of(info, words)) {
      if (!visit(key)) return;
    }
  } else if (info.first_key > 0) {  // As `keys_of`, which allocates.
    const auto last = info.last_key < 0 ? std::ssize(words) + info.last_key : info.last_key;
    auto at = std::ptrdiff_t{info.first_key};
    while (at <= last && visit(words[static_cast<std::size_t>(at)])) at += info.key_step;
  }
}

enum class key_problem : std::uint8_t { none, too_long, other_slot };

inline constexpr std::string_view cross_slot_error =
    "CROSSSLOT Keys in request don't hash to the same slot";

/// Sets `slot` to that of the first key, unless it is set, and checks all the keys.
inline key_problem check_keys(const command& what, std::span<const std::string_view> words,
                              std::optional<hash_slot>& slot) {
  key_problem problem = key_problem::none;
  if (what.info.movable == proto::movable_keys::counted_pairs) {
    const std::int64_t pairs = parse_integer(words[1]).value_or(0);
    // There is no telling which words are keys, and the handler will say so.
    if (pairs <= 0 || pairs > (std::ssize(words) - 2) / 2) return problem;
  }
  for_each_key(what, words, [&](std::string_view key) {
    if (key.size() > storage::max_key_bytes) {
      problem = key_problem::too_long;
    } else if (const hash_slot own = slot_of(key); own == slot.value_or(own)) {
      slot = own;
    } else {
      problem = key_problem::other_slot;
    }
    return problem == key_problem::none;
  });
  return problem;
}

}  // namespace slotwise::commands
