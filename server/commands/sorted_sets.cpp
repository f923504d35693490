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
#include "server/commands/scan_options.hpp"
#include "server/commands/scored_members.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands {
namespace {
namespace sorted_sets {

using values::scored_member;
using values::sorted_set_value;

void with_sorted_set(data_call& call, const auto& use) {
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
  with_sorted_set(call, [&](sorted_set_value& set) {
    std::int64_t erased = 0;
    for (const std::string_view member : call.words.subspan(2)) erased += set.erase(member);
    call.reply.integer(erased);
  });
}

void zcard(data_call& call) {
  with_sorted_set(call, [&](const sorted_set_value& set) { call.reply.integer(std::ssize(set)); });
}

template <bool Many>
void zscore(data_call& call) {
  with_sorted_set(call, [&](const sorted_set_value& set) {
    if (Many) call.reply.array(call.words.size() - 2);
    for (const std::string_view member : call.words.subspan(2)) {
      reply_with_score(call.reply, set.score_of(member));
    }
  });
}

template <bool Reverse>
void zrank(data_call& call) {
  if (call.words.size() > 4) return call.reply.error(word_count_error(call.words));
  const bool with_score = call.words.size() == 4;
  if (with_score && !is_keyword(call.words[3], "withscore")) {
    return call.reply.error(errors::syntax);
  }
  with_sorted_set(call, [&](const sorted_set_value& set) {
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
    return with_sorted_set(call, [&](const sorted_set_value& set) {
      const scored_members found = pick_members(call, set, 1);
      found.empty() ? call.reply.null() : reply_with(call.reply, found.front().member);
    });
  }
  const auto picks = parse_picks(call.reply, call.words.subspan(2), "withscores");
  if (!picks) return;
  with_sorted_set(call, [&](const sorted_set_value& set) {
    if (!check_pick_count(call.reply, picks->count, set.size())) return;
    reply_with_members(call, pick_members(call, set, picks->count),
                       picks->with_values ? score_form::usual : score_form::none);
  });
}

void zscan(data_call& call) {
  const auto scan = [&](const sorted_set_value& set, std::uint64_t cursor, scan_options& options) {
    scored_members found;
    const std::uint64_t next = set.scan(cursor, options.count, gather_in(found));
    std::string joined;
    std::erase_if(found, [&](const scored_member& element) {
      return !options.pattern.matches(element.member.view(joined));
    });
    if (options.pattern.gave_up()) return call.reply.error(costly_pattern_error);
    if (!prepare_members(call, found)) return;
    start_scan_reply(call.reply, next);
    write_members(call.reply, found, options.with_values ? score_form::text : score_form::none);
  };
  with_scan<sorted_set_value>(call, scan_of::sorted_set, scan);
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
  with_sorted_set(call, [&](sorted_set_value& set) {
    pop(call, set, Lowest, *count, [&](const scored_members& found) {
      write_members(call.reply, found, counted ? score_form::usual : score_form::flat);
    });
  });
}

// From the first key that has a set. With `single`, the reply is the key, a member and its score.
void pop_from_first(data_call& call, const multi_pop& asked, bool single,
                    std::optional<std::chrono::milliseconds> timeout) {
  const auto key = key_to_pop(call, asked.keys, sorted_set_value::type);
  if (!key) {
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
