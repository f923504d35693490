// What the commands on sorted sets and the geo commands share: adding to a set, and
// giving or storing a list of its elements.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/commands/data_command.hpp"
#include "server/values/sorted_set_value.hpp"

namespace slotwise::commands {

using scored_members = std::vector<values::scored_member>;

/// A visitor that appends to `found`.
inline values::scored_visitor gather_in(scored_members& found) {
  return [&found](const values::scored_member& element) { found.push_back(element); };
}

enum class score_form : std::uint8_t {
  none,
  flat,    ///< Members and scores in turn.
  text,    ///< Likewise, and the scores are strings even in RESP3.
  usual,   ///< `paired` in RESP3, and `flat` before.
  paired,  ///< An array for each element.
};

/// Asks for all their pages at once. False if the attempt is incomplete, or if it has written the
/// error for a reply that would be too large.
bool prepare_members(data_call& call, std::span<const values::scored_member> elements);

/// After `prepare_members`.
void write_members(reply_writer& reply, std::span<const values::scored_member> elements,
                   score_form form);

inline void reply_with_members(data_call& call, std::span<const values::scored_member> elements,
                               score_form form) {
  if (prepare_members(call, elements)) write_members(call.reply, elements, form);
}

/// Replaces whatever `key` holds, and replies with the size. They have different members.
void store_members(data_call& call, std::string_view key,
                   std::span<const values::scored_member> elements);

/// The options of ZADD.
struct add_options {
  bool only_new = false;
  bool only_old = false;
  bool only_greater = false;
  bool only_less = false;
  bool counts_changes = false;
  bool increments = false;
};

struct new_score {
  std::string_view member;
  double score;
};

/// Does as ZADD on the command's key, and replies. With `increments` there is one score.
void add_scores(data_call& call, const add_options& options, std::span<const new_score> scores);

}  // namespace slotwise::commands
