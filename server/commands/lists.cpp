// The list commands, but for those that take elements off an end.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/values/list_value.hpp"

namespace slotwise::commands {
namespace {
namespace lists {

using values::direction;
using values::list_value;

constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();

void with_list(data_call& call, const auto& use) {
  with_value<list_value>(call, call.words[1], use);
}

// As the sign of LREM's count and of LPOS's rank says.
direction way_of(std::int64_t number) noexcept {
  return number < 0 ? direction::backward : direction::forward;
}

template <bool AtHead, bool Creates>
void push(data_call& call) {
  with_list(call, [&](list_value& list) {
    if (!Creates && list.size() == 0) return call.reply.integer(0);
    if (AtHead) {
      list.insert(0, std::vector(call.words.rbegin(), call.words.rend() - 2));
    } else {
      list.insert(list.size(), call.words.subspan(2));
    }
    call.reply.integer(std::ssize(list));
  });
}

void llen(data_call& call) {
  with_list(call, [&](list_value& list) { call.reply.integer(std::ssize(list)); });
}

// Valkey looks at the index of these two only if there is a list.
void lindex(data_call& call) {
  with_list(call, [&](list_value& list) {
    if (list.size() == 0) return call.reply.null();
    const auto index = integer_argument(call.reply, call.words[2]);
    if (!index) return;
    const rank_range range = ranks_between(*index, *index, list.size());
    if (range.count == 0) return call.reply.null();
    list.visit(range.first, 1, [&](const values::blob& text) { reply_with(call.reply, text); });
  });
}

void lset(data_call& call) {
  with_list(call, [&](list_value& list) {
    if (list.size() == 0) return call.reply.error(errors::no_such_key);
    const auto index = integer_argument(call.reply, call.words[2]);
    if (!index) return;
    const rank_range range = ranks_between(*index, *index, list.size());
    if (range.count == 0) return call.reply.error("ERR index out of range");
    list.replace(range.first, call.words[3]);
    call.reply.ok();
  });
}

void with_range(data_call& call, const auto& use) {
  const auto start = integer_argument(call.reply, call.words[2]);
  const auto stop = start ? integer_argument(call.reply, call.words[3]) : std::nullopt;
  if (!stop) return;
  with_list(call, [&](list_value& list) { use(list, ranks_between(*start, *stop, list.size())); });
}

void lrange(data_call& call) {
  with_range(call, [&](list_value& list, rank_range range) {
    reply_with_texts(
        call, [&](std::size_t count) { call.reply.array(count); },
        [&](const values::blob_visitor& each) { list.visit(range.first, range.count, each); });
  });
}

void ltrim(data_call& call) {
  with_range(call, [&](list_value& list, rank_range kept) {
    list.erase(kept.first + kept.count, list.size());
    list.erase(0, kept.first);
    call.reply.ok();
  });
}

void linsert(data_call& call) {
  const bool after = is_keyword(call.words[2], "after");
  if (!after && !is_keyword(call.words[2], "before")) return call.reply.error(errors::syntax);
  with_list(call, [&](list_value& list) {
    if (list.size() == 0) return call.reply.integer(0);
    std::optional<std::uint64_t> pivot;
    list.search(call.words[3], direction::forward, list.size(), [&](std::uint64_t rank) {
      pivot = rank;
      return false;
    });
    if (!pivot || call.data.incomplete()) return call.reply.integer(-1);
    list.insert(*pivot + (after ? 1 : 0), call.words.subspan(4));
    call.reply.integer(std::ssize(list));
  });
}

void lrem(data_call& call) {
  const auto count = integer_argument(call.reply, call.words[2], -most, most);
  if (!count) return;
  with_list(call, [&](list_value& list) {
    std::vector<std::uint64_t> ranks;
    list.search(call.words[3], way_of(*count), list.size(), [&](std::uint64_t rank) {
      ranks.push_back(rank);
      return std::ssize(ranks) != std::abs(*count);
    });
    if (call.data.incomplete()) return;
    if (*count < 0) std::ranges::reverse(ranks);
    list.erase_each(ranks);
    call.reply.integer(std::ssize(ranks));
  });
}

struct search_options {
  std::int64_t rank = 1;
  std::optional<std::uint64_t> count;  // Here and below, 0 is no limit.
  std::uint64_t max_length = 0;
};

std::optional<search_options> parse_search_options(reply_writer& reply,
                                                   std::span<const std::string_view> words) {
  search_options options;
  for (; words.size() >= 2; words = words.subspan(2)) {
    if (is_keyword(words[0], "rank")) {
      const auto rank = integer_argument(reply, words[1], -most, most);
      if (!rank) return std::nullopt;
      if (*rank == 0) {
        return refuse(reply,
                      "ERR RANK can't be zero: use 1 to start from the first match, 2 from the "
                      "second ... or use negative to start from the end of the list");
      }
      options.rank = *rank;
    } else if (is_keyword(words[0], "count")) {
      options.count = count_argument(reply, words[1], 0, "ERR COUNT can't be negative");
      if (!options.count) return std::nullopt;
    } else if (is_keyword(words[0], "maxlen")) {
      const auto length = count_argument(reply, words[1], 0, "ERR MAXLEN can't be negative");
      if (!length) return std::nullopt;
      options.max_length = *length;
    } else {
      break;
    }
  }
  if (!words.empty()) return refuse(reply, errors::syntax);
  return options;
}

void lpos(data_call& call) {
  const auto options = parse_search_options(call.reply, call.words.subspan(3));
  if (!options) return;
  with_list(call, [&](list_value& list) {
    std::vector<std::uint64_t> ranks;
    std::int64_t matches = 0;
    const std::uint64_t length = options->max_length > 0 ? options->max_length : list.size();
    list.search(call.words[2], way_of(options->rank), length, [&](std::uint64_t rank) {
      if (++matches < std::abs(options->rank)) return true;
      ranks.push_back(rank);
      return ranks.size() != options->count.value_or(1);
    });
    if (options->count) {
      call.reply.array(ranks.size());
    } else if (ranks.empty()) {
      call.reply.null();
    }
    for (const std::uint64_t rank : ranks) call.reply.natural(rank);
  });
}

constexpr auto table = std::to_array<data_command>({
    {"lindex", lindex, true},
    {"linsert", linsert, true},
    {"llen", llen, true},
    {"lpos", lpos, true},
    {"lpush", push<true, true>, true},
    {"lpushx", push<true, false>, true},
    {"lrange", lrange, true},
    {"lrem", lrem, true},
    {"lset", lset, true},
    {"ltrim", ltrim, true},
    {"rpush", push<false, true>, true},
    {"rpushx", push<false, false>, true},
});

}  // namespace lists
}  // namespace

std::span<const data_command> list_commands() noexcept { return lists::table; }

}  // namespace slotwise::commands
