// The commands on the members of a set.
#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/random_picks.hpp"
#include "server/commands/scan_options.hpp"
#include "server/values/set_value.hpp"

namespace slotwise::commands {
namespace {
namespace sets {

using values::blob;
using values::blob_visitor;
using values::set_value;

void with_set(data_call& call, const auto& use) { with_value<set_value>(call, call.words[1], use); }

template <bool (set_value::*Change)(std::string_view)>
void change_members(data_call& call) {
  with_set(call, [&](set_value& set) {
    std::int64_t changed = 0;
    for (const std::string_view member : call.words.subspan(2)) changed += (set.*Change)(member);
    call.reply.integer(changed);
  });
}

void scard(data_call& call) {
  with_set(call, [&](set_value& set) { call.reply.integer(std::ssize(set)); });
}

template <bool Many>
void sismember(data_call& call) {
  with_set(call, [&](set_value& set) {
    const auto members = call.words.subspan(2);
    if (Many) call.reply.array(members.size());
    for (const std::string_view member : members) call.reply.integer(set.contains(member));
  });
}

bool reply_with_all(data_call& call, const set_value& set) {
  return reply_with_texts(
      call, [&](std::size_t count) { call.reply.set(count); },
      [&](const blob_visitor& each) { set.visit_all(each); });
}

void smembers(data_call& call) {
  with_set(call, [&](set_value& set) { reply_with_all(call, set); });
}

void smove(data_call& call) {
  const std::string_view member = call.words[3];
  with_set(call, [&](set_value& source) {
    if (source.size() == 0 || call.words[1] == call.words[2]) {
      return call.reply.integer(source.contains(member));
    }
    with_value<set_value>(call, call.words[2], [&](set_value& target) {
      const bool moves = source.erase(member);
      if (moves) target.add(member);
      call.reply.integer(moves);
    });
  });
}

// Those that are at hand. They last until the set changes.
std::vector<blob> pick(data_call& call, const set_value& set, std::int64_t count) {
  std::vector<blob> picked;
  set.visit_ranks(random_ranks(call.data.seed(), set.size(), count),
                  [&](const blob& member) { picked.push_back(member); });
  return picked;
}

bool reply_with_members(data_call& call, const std::vector<blob>& members, const auto& start) {
  return reply_with_texts(call, start,
                          [&](const blob_visitor& each) { std::ranges::for_each(members, each); });
}

void srandmember(data_call& call) {
  const bool counted = call.words.size() > 2;
  if (call.words.size() > 3) return call.reply.error(errors::syntax);
  const auto picks = counted ? parse_picks(call.reply, call.words.subspan(2)) : pick_request{1};
  if (!picks) return;
  with_set(call, [&](set_value& set) {
    if (!counted && set.size() == 0) return call.reply.null();
    if (!check_pick_count(call.reply, picks->count, set.size())) return;
    reply_with_members(call, pick(call, set, picks->count), [&](std::size_t found) {
      if (counted) call.reply.array(found);
    });
  });
}

void spop(data_call& call) {
  const bool counted = call.words.size() > 2;
  if (call.words.size() > 3) return call.reply.error(errors::syntax);
  const std::optional<std::uint64_t> count =
      counted ? count_argument(call.reply, call.words[2]) : 1;
  if (!count) return;
  with_set(call, [&](set_value& set) {
    if (!counted && set.size() == 0) return call.reply.null();
    if (counted && *count >= set.size()) {
      if (reply_with_all(call, set) && set.size() > 0) call.data.erase(call.words[1]);
      return;
    }
    const auto picked = pick(call, set, static_cast<std::int64_t>(*count));
    const auto start = [&](std::size_t found) {
      if (counted) call.reply.set(found);
    };
    if (!reply_with_members(call, picked, start)) return;
    std::vector<std::string> members;
    for (const blob& member : picked) member.append_to(members.emplace_back());
    for (const std::string& member : members) set.erase(member);
  });
}

void sscan(data_call& call) {
  const auto scan = [&](const set_value& set, std::uint64_t cursor, scan_options& options) {
    std::vector<blob> found;
    std::string joined;
    const std::uint64_t next = set.scan(cursor, options.count, [&](const blob& member) {
      if (options.pattern.matches(member.view(joined))) found.push_back(member);
    });
    if (options.pattern.gave_up()) return call.reply.error(costly_pattern_error);
    reply_with_members(call, found, [&](std::size_t count) {
      start_scan_reply(call.reply, next);
      call.reply.array(count);
    });
  };
  with_scan<set_value>(call, scan_of::set, scan);
}

constexpr auto table = std::to_array<data_command>({
    {"sadd", change_members<&set_value::add>, true},
    {"scard", scard, true},
    {"sismember", sismember<false>, true},
    {"smembers", smembers, true},
    {"smismember", sismember<true>, true},
    {"smove", smove, true},
    {"spop", spop, true},
    {"srandmember", srandmember, true},
    {"srem", change_members<&set_value::erase>, true},
    {"sscan", sscan, true},
});

}  // namespace sets
}  // namespace

std::span<const data_command> set_commands() noexcept { return sets::table; }

}  // namespace slotwise::commands
