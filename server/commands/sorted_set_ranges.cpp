// The commands on a range of a sorted set. Whatever its bounds are, a range is first made one of
// ranks, so that counting and LIMIT's offset read no elements.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/scored_members.hpp"
#include "server/commands/scores.hpp"

namespace slotwise::commands {
namespace {
namespace sorted_set_ranges {

using values::sorted_set_value;

enum class by : std::uint8_t { rank, score, lex };

// Of the fields, the one for its kind of range counts.
struct bound {
  std::int64_t index = 0;
  double score = 0;
  std::string_view text = {};  // With its first character.
  bool exclusive = false;
};

struct range {
  by kind;
  bound min;
  bound max;
};

std::optional<bound> parse_bound(reply_writer& reply, by kind, std::string_view word) {
  bound parsed{.text = word, .exclusive = word.starts_with('(')};
  if (kind == by::rank) {
    const auto index = integer_argument(reply, word);
    if (!index) return std::nullopt;
    parsed.index = *index;
  } else if (kind == by::score) {
    word.remove_prefix(parsed.exclusive ? 1 : 0);
    const auto score = word.empty() ? 0 : parse_score_loosely(word);
    if (!score) return refuse(reply, "ERR min or max is not a float");
    parsed.score = *score;
  } else if (!parsed.exclusive && !word.starts_with('[') && word != "-" && word != "+") {
    return refuse(reply, "ERR min or max not valid string range item");
  }
  return parsed;
}

std::optional<range> parse_range(reply_writer& reply, by kind, std::string_view min_word,
                                 std::string_view max_word) {
  const auto min = parse_bound(reply, kind, min_word);
  const auto max = min ? parse_bound(reply, kind, max_word) : std::nullopt;
  if (!max) return std::nullopt;
  return range{kind, *min, *max};
}

// How many elements lie below `edge`, or with `through` not above it.
std::uint64_t count_up_to(const sorted_set_value& set, by kind, const bound& edge, bool through) {
  if (kind == by::score) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (through && edge.score == infinity) return set.size();
    return set.count_below(through ? std::nextafter(edge.score, infinity) : edge.score, {});
  }
  if (edge.text == "-") return 0;
  if (edge.text == "+") return set.size();
  return set.count_below(std::string(edge.text.substr(1)).append(through ? 1 : 0, '\0'));
}

rank_range ranks_of(const data_call& call, const sorted_set_value& set, const range& wanted) {
  if (wanted.kind == by::rank) return ranks_between(wanted.min.index, wanted.max.index, set.size());
  const std::uint64_t first = count_up_to(set, wanted.kind, wanted.min, wanted.min.exclusive);
  const std::uint64_t end = count_up_to(set, wanted.kind, wanted.max, !wanted.max.exclusive);
  if (end <= first || call.data.incomplete()) return {};
  return {first, end - first};
}

// An option that is empty may still be given.
struct query {
  std::optional<by> kind = {};
  std::optional<bool> reverse = {};
  bool stores = false;
  bool with_scores = false;
  std::int64_t offset = 0;
  std::int64_t limit = -1;
};

std::optional<query> parse_query(reply_writer& reply, std::span<const std::string_view> words,
                                 query asked) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    if (!asked.stores && is_keyword(word, "withscores")) {
      asked.with_scores = true;
    } else if (is_keyword(word, "limit") && at + 2 < words.size()) {
      const auto offset = integer_argument(reply, words[++at]);
      const auto limit = offset ? integer_argument(reply, words[++at]) : std::nullopt;
      if (!limit) return std::nullopt;
      asked.offset = *offset;
      asked.limit = *limit;
    } else if (!asked.reverse.has_value() && is_keyword(word, "rev")) {
      asked.reverse = true;
    } else if (!asked.kind && is_keyword(word, "bylex")) {
      asked.kind = by::lex;
    } else if (!asked.kind && is_keyword(word, "byscore")) {
      asked.kind = by::score;
    } else {
      return refuse(reply, errors::syntax);
    }
  }
  if (asked.limit != -1 && asked.kind.value_or(by::rank) == by::rank) {
    return refuse(reply,
                  "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or "
                  "BYLEX");
  }
  if (asked.with_scores && asked.kind == by::lex) {
    return refuse(reply, "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }
  return asked;
}

rank_range apply_limit(rank_range whole, const query& asked, bool reverse) noexcept {
  // A negative number is larger than any count: as an offset it leaves nothing, as a limit all.
  const std::uint64_t skipped = std::min(static_cast<std::uint64_t>(asked.offset), whole.count);
  const auto count = std::min(static_cast<std::uint64_t>(asked.limit), whole.count - skipped);
  return {whole.first + (reverse ? whole.count - skipped - count : skipped), count};
}

void select_range(data_call& call, const query& fixed) {
  const auto words = call.words.subspan(fixed.stores ? 2 : 1);
  const auto asked = parse_query(call.reply, words.subspan(3), fixed);
  if (!asked) return;
  const by kind = asked->kind.value_or(by::rank);
  const bool reverse = asked->reverse.value_or(false);
  const bool max_first = reverse && kind != by::rank;
  const auto wanted =
      parse_range(call.reply, kind, words[max_first ? 2 : 1], words[max_first ? 1 : 2]);
  if (!wanted) return;

  with_value<sorted_set_value>(call, words[0], [&](const sorted_set_value& set) {
    rank_range part = ranks_of(call, set, *wanted);
    if (kind != by::rank) {
      part = apply_limit(part, *asked, reverse);
    } else if (reverse) {
      part.first = set.size() - part.first - part.count;
    }
    scored_members found;
    if (part.count > 0) set.visit(part.first, part.count, gather_in(found));
    if (fixed.stores) return store_members(call, call.words[1], found);
    if (reverse) std::ranges::reverse(found);
    reply_with_members(call, found, asked->with_scores ? score_form::usual : score_form::none);
  });
}

void zrange(data_call& call) { select_range(call, {}); }
void zrangestore(data_call& call) { select_range(call, {.stores = true}); }

template <by Kind, bool Reverse>
void zrangeby(data_call& call) {
  select_range(call, {.kind = Kind, .reverse = Reverse});
}

template <by Kind, bool Erases>
void zcount(data_call& call) {
  const auto wanted = parse_range(call.reply, Kind, call.words[2], call.words[3]);
  if (!wanted) return;
  with_value<sorted_set_value>(call, call.words[1], [&](sorted_set_value& set) {
    const rank_range part = ranks_of(call, set, *wanted);
    if (Erases) set.erase_ranks(part.first, part.count);
    call.reply.natural(part.count);
  });
}

constexpr auto table = std::to_array<data_command>({
    {"zcount", zcount<by::score, false>, true},
    {"zlexcount", zcount<by::lex, false>, true},
    {"zrange", zrange, true},
    {"zrangebylex", zrangeby<by::lex, false>, true},
    {"zrangebyscore", zrangeby<by::score, false>, true},
    {"zrangestore", zrangestore, true},
    {"zremrangebylex", zcount<by::lex, true>, true},
    {"zremrangebyrank", zcount<by::rank, true>, true},
    {"zremrangebyscore", zcount<by::score, true>, true},
    {"zrevrange", zrangeby<by::rank, true>, true},
    {"zrevrangebylex", zrangeby<by::lex, true>, true},
    {"zrevrangebyscore", zrangeby<by::score, true>, true},
});

}  // namespace sorted_set_ranges
}  // namespace

std::span<const data_command> sorted_set_range_commands() noexcept {
  return sorted_set_ranges::table;
}

}  // namespace slotwise::commands
