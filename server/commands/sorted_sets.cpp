// The commands on sorted sets that name, pick or take single members.
#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/random_picks.hpp"
#include "server/commands/registry.hpp"
#include "server/commands/scan_options.hpp"
#include "server/commands/scored_members.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands {
namespace {
namespace sorted_sets {

using values::scored_member;
using values::sorted_set_value;

void with_own_set(data_call& call, const auto& use) {
  with_value<sorted_set_value>(call, call.words[1], use);
}

constexpr auto add_flags = std::to_array<std::pair<std::string_view, bool add_options::*>>({
    {"nx", &add_options::only_new},
    {"xx", &add_options::only_old},
    {"gt", &add_options::only_greater},
    {"lt", &add_options::only_less},
    {"ch", &add_options::counts_changes},
    {"incr", &add_options::increments},
});

// Empty if there is none.
std::string_view error_in(const add_options& options, std::size_t words) noexcept {
  if (words == 0 || words % 2 != 0) return errors::syntax;
  if (options.only_new && options.only_old) {
    return "ERR XX and NX options at the same time are not compatible";
  }
  if (options.only_greater ? options.only_less || options.only_new
                           : options.only_less && options.only_new) {
    return "ERR GT, LT, and/or NX options at the same time are not compatible";
  }
  if (options.increments && words > 2) {
    return "ERR INCR option supports a single increment-element pair";
  }
  return {};
}

template <bool Increments>
void zadd(data_call& call) {
  add_options options{.increments = Increments};
  auto words = call.words.subspan(2);
  for (; !words.empty(); words = words.subspan(1)) {
    const auto* flag = std::ranges::find_if(
        add_flags, [&](const auto& each) { return is_keyword(words[0], each.first); });
    if (flag == add_flags.end()) break;
    options.*flag->second = true;
  }
  if (const auto error = error_in(options, words.size()); !error.empty()) {
    return call.reply.error(error);
  }
  std::vector<new_score> scores;
  for (; !words.empty(); words = words.subspan(2)) {
    const auto score = score_argument(call.reply, words[0]);
    if (!score) return;
    scores.push_back({words[1], *score});
  }
  add_scores(call, options, scores);
}

void zrem(data_call& call) {
  with_own_set(call, [&](sorted_set_value& set) {
    std::int64_t erased = 0;
    for (const std::string_view member : call.words.subspan(2)) erased += set.erase(member);
    call.reply.integer(erased);
  });
}

void zcard(data_call& call) {
  with_own_set(call, [&](const sorted_set_value& set) { call.reply.integer(std::ssize(set)); });
}

template <bool Many>
void zscore(data_call& call) {
  with_own_set(call, [&](const sorted_set_value& set) {
    if (Many) call.reply.array(call.words.size() - 2);
    for (const std::string_view member : call.words.subspan(2)) {
      reply_with_score(call.reply, set.score_of(member));
    }
  });
}

template <bool Reverse>
void zrank(data_call& call) {
  if (call.words.size() > 4) return call.reply.error(arity_error(*command_for(call.words)));
  const bool with_score = call.words.size() == 4;
  if (with_score && !is_keyword(call.words[3], "withscore")) {
    return call.reply.error(errors::syntax);
  }
  with_own_set(call, [&](const sorted_set_value& set) {
    const auto score = set.score_of(call.words[2]);
    if (!score) return with_score ? call.reply.null_array() : call.reply.null();
    const auto rank = static_cast<std::int64_t>(set.count_below(*score, call.words[2]));
    if (with_score) call.reply.array(2);
    call.reply.integer(Reverse ? std::ssize(set) - 1 - rank : rank);
    if (with_score) reply_with_score(call.reply, score);
  });
}

scored_members pick_members(data_call& call, const sorted_set_value& set, std::int64_t count) {
  scored_members found;
  if (count >= std::ssize(set)) {
    set.visit_all(gather_in(found));
    return found;
  }
  for (const std::uint64_t rank : random_ranks(call.data.seed(), set.size(), count)) {
    set.visit(rank, 1, gather_in(found));
  }
  return found;
}

void zrandmember(data_call& call) {
  if (call.words.size() == 2) {
    return with_own_set(call, [&](const sorted_set_value& set) {
      const scored_members found = pick_members(call, set, 1);
      found.empty() ? call.reply.null() : reply_with(call.reply, found.front().member);
    });
  }
  const auto picks = parse_picks(call.reply, call.words.subspan(2), "withscores");
  if (!picks) return;
  with_own_set(call, [&](const sorted_set_value& set) {
    if (!check_pick_count(call.reply, picks->count, set.size())) return;
    reply_with_members(call, pick_members(call, set, picks->count),
                       picks->with_values ? score_form::usual : score_form::none);
  });
}

void zscan(data_call& call) {
  const auto cursor = cursor_argument(call.reply, call.words[2]);
  if (!cursor) return;
  with_own_set(call, [&](const sorted_set_value& set) {
    // Valkey looks at the options only if there is a set.
    const auto words = call.words.subspan(set.size() > 0 ? 3 : call.words.size());
    auto options = parse_scan_options(call.reply, words, scan_of::sorted_set);
    if (!options) return;
    scored_members found;
    const std::uint64_t next =
        set.scan(*cursor, std::min(options->count, max_scanned_elements), gather_in(found));
    std::string joined;
    std::erase_if(found, [&](const scored_member& element) {
      return !options->pattern.matches(element.member.view(joined));
    });
    if (options->pattern.gave_up()) return call.reply.error(costly_pattern_error);
    if (!prepare_members(call, found)) return;
    start_scan_reply(call.reply, next);
    write_members(call.reply, found, options->with_values ? score_form::text : score_form::none);
  });
}

// Takes up to `count` members from one end, once `write` has put them into the reply.
void pop(data_call& call, sorted_set_value& set, bool lowest, std::uint64_t count,
         const auto& write) {
  count = std::min(count, set.size());
  const std::uint64_t first = lowest ? 0 : set.size() - count;
  scored_members found;
  set.visit(first, count, gather_in(found));
  if (!prepare_members(call, found)) return;
  if (!lowest) std::ranges::reverse(found);
  write(found);
  set.erase_ranks(first, count);
}

template <bool Lowest>
void zpop(data_call& call) {
  if (call.words.size() > 3) return call.reply.error(errors::syntax);
  const bool counted = call.words.size() == 3;
  const auto count = counted ? count_argument(call.reply, call.words[2]) : 1;
  if (!count) return;
  with_own_set(call, [&](sorted_set_value& set) {
    pop(call, set, Lowest, *count, [&](const scored_members& found) {
      write_members(call.reply, found, counted ? score_form::usual : score_form::flat);
    });
  });
}

// From the first key that has a set. With `single`, the reply is the key, a member and its score.
void pop_from_first(data_call& call, const multi_pop& asked, bool single,
                    std::optional<std::chrono::milliseconds> timeout) {
  const auto key = std::ranges::find_if(asked.keys, [&](std::string_view each) {
    const auto info = call.data.find(each);
    return info && (info->type == sorted_set_value::type || !call.woken());
  });
  if (key == asked.keys.end()) {
    call.reply.null_array();
    if (timeout) call.block_on(asked.keys, *timeout);
    return;
  }
  with_value<sorted_set_value>(call, *key, [&](sorted_set_value& set) {
    pop(call, set, asked.from_front, asked.count, [&](const scored_members& found) {
      call.reply.array(single ? 3 : 2);
      call.reply.string(*key);
      if (!single) return write_members(call.reply, found, score_form::paired);
      reply_with(call.reply, found.front().member);
      reply_with_score(call.reply, found.front().score);
    });
  });
}

template <bool Lowest>
void bzpop(data_call& call) {
  const auto keys = call.words.subspan(1, call.words.size() - 2);
  const auto timeout = timeout_in_seconds(call.reply, call.words.back());
  if (timeout) pop_from_first(call, {keys, Lowest}, true, timeout);
}

void zmpop(data_call& call) {
  const auto asked = parse_multi_pop(call.reply, call.words.subspan(1), "min", "max");
  if (asked) pop_from_first(call, *asked, false, std::nullopt);
}

void bzmpop(data_call& call) {
  const auto asked = parse_multi_pop(call.reply, call.words.subspan(2), "min", "max");
  const auto timeout = asked ? timeout_in_seconds(call.reply, call.words[1]) : std::nullopt;
  if (timeout) pop_from_first(call, *asked, false, timeout);
}

constexpr auto table = std::to_array<data_command>({
    {"bzmpop", bzmpop, true},
    {"bzpopmax", bzpop<false>, true},
    {"bzpopmin", bzpop<true>, true},
    {"zadd", zadd<false>, true},
    {"zcard", zcard, true},
    {"zincrby", zadd<true>, true},
    {"zmpop", zmpop, true},
    {"zmscore", zscore<true>, true},
    {"zpopmax", zpop<false>, true},
    {"zpopmin", zpop<true>, true},
    {"zrandmember", zrandmember, true},
    {"zrank", zrank<false>, true},
    {"zrem", zrem, true},
    {"zrevrank", zrank<true>, true},
    {"zscan", zscan, true},
    {"zscore", zscore<false>, true},
});

}  // namespace sorted_sets
}  // namespace

std::span<const data_command> sorted_set_commands() noexcept { return sorted_sets::table; }

}  // namespace slotwise::commands
