// The geo commands that find the members within a shape.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/geo_query.hpp"
#include "server/commands/geo_words.hpp"
#include "server/commands/scored_members.hpp"

namespace slotwise::commands {
namespace {
namespace geo_search {

using geo::search_form;
using values::sorted_set_value;

struct hit {
  values::scored_member element;
  double distance_m;
  std::size_t number;  // In the order of finding, which decides a tie.
};

// With ANY, the elements are read in growing steps until there are enough. Otherwise all the
// spans are asked for in one round.
std::vector<hit> find_hits(data_call& call, const sorted_set_value& set, const geo::query& asked) {
  std::vector<hit> hits;
  const auto is_enough = [&] { return asked.takes_any && hits.size() >= asked.count; };
  const values::scored_visitor consider = [&](const values::scored_member& element) {
    if (is_enough()) return;
    const auto distance = asked.within->distance_inside_m(geo::place_of(element.score));
    if (distance) hits.push_back({element, *distance, hits.size()});
  };

  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranks;
  for (const geo::score_span& span : asked.within->spans()) {
    ranks.emplace_back(set.count_below(span.first, {}), set.count_below(span.end, {}));
  }
  if (call.data.incomplete()) return {};
  std::uint64_t step = asked.takes_any ? asked.count : set.size();
  for (auto [first, end] : ranks) {
    while (first < end) {
      if (asked.takes_any && (is_enough() || call.data.incomplete())) return hits;
      const std::uint64_t count = std::min(step, end - first);
      set.visit(first, count, consider);
      first += count;
      step += count;
    }
  }
  return hits;
}

void reply_with_hits(data_call& call, const std::vector<hit>& hits, const geo::query& asked) {
  reply_plan plan(call);
  for (const hit& each : hits) plan.add(each.element.member);
  if (!plan.check(call)) return;

  const auto details =
      std::ranges::count(std::array{asked.with_distance, asked.with_hash, asked.with_place}, true);
  call.reply.array(hits.size());
  for (const auto& [element, distance_m, number] : hits) {
    if (details > 0) call.reply.array(1 + details);
    reply_with(call.reply, element.member);
    if (asked.with_distance) geo::reply_with_distance(call.reply, distance_m / asked.unit_m);
    if (asked.with_hash) call.reply.natural(geo::hash_of(element.score));
    if (asked.with_place) geo::reply_with_place(call.reply, geo::place_of(element.score));
  }
}

void search(data_call& call, search_form form, bool may_store) {
  const std::string_view key = call.words[form == search_form::by_options && may_store ? 2 : 1];
  with_value<sorted_set_value>(call, key, [&](const sorted_set_value& set) {
    const auto asked = geo::parse_query(call, form, may_store, set);
    if (!asked) return;
    std::vector<hit> hits = find_hits(call, set, *asked);
    if (call.data.incomplete()) return;
    if (asked->order != geo::search_order::any) {
      const double sign = asked->order == geo::search_order::nearest_first ? 1 : -1;
      std::ranges::sort(hits, {}, [sign](const hit& each) {
        return std::pair(sign * each.distance_m, each.number);
      });
    }
    while (asked->count > 0 && hits.size() > asked->count) hits.pop_back();
    if (!asked->destination) return reply_with_hits(call, hits, *asked);

    scored_members found;
    for (const auto& [element, distance_m, number] : hits) {
      found.push_back(element);
      if (asked->stores_distance) found.back().score = distance_m / asked->unit_m;
    }
    store_members(call, *asked->destination, found);
  });
}

template <search_form Form, bool MayStore>
void geosearch(data_call& call) {
  search(call, Form, MayStore);
}

constexpr auto table = std::to_array<data_command>({
    {"georadius", geosearch<search_form::around_place, true>, true},
    {"georadius_ro", geosearch<search_form::around_place, false>, true},
    {"georadiusbymember", geosearch<search_form::around_member, true>, true},
    {"georadiusbymember_ro", geosearch<search_form::around_member, false>, true},
    {"geosearch", geosearch<search_form::by_options, false>, true},
    {"geosearchstore", geosearch<search_form::by_options, true>, true},
});

}  // namespace geo_search
}  // namespace

std::span<const data_command> geo_search_commands() noexcept { return geo_search::table; }

}  // namespace slotwise::commands
