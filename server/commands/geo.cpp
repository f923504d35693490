// The geo commands that name their members.
#include <array>
#include <vector>

#include "server/commands/arguments.hpp"
#include "server/commands/collections.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/geo_words.hpp"
#include "server/commands/scored_members.hpp"

namespace slotwise::commands {
namespace {
namespace geo_members {

using values::sorted_set_value;

void geoadd(data_call& call) {
  add_options options;
  auto words = call.words.subspan(2);
  for (; !words.empty(); words = words.subspan(1)) {
    if (is_keyword(words[0], "nx")) {
      options.only_new = true;
    } else if (is_keyword(words[0], "xx")) {
      options.only_old = true;
    } else if (is_keyword(words[0], "ch")) {
      options.counts_changes = true;
    } else {
      break;
    }
  }
  if (words.empty() || words.size() % 3 != 0 || (options.only_new && options.only_old)) {
    return call.reply.error(errors::syntax);
  }
  std::vector<new_score> scores;
  for (; !words.empty(); words = words.subspan(3)) {
    const auto place = geo::place_argument(call.reply, words[0], words[1]);
    if (!place) return;
    scores.push_back({words[2], geo::score_of(*place)});
  }
  add_scores(call, options, scores);
}

template <bool AsText>
void geopos(data_call& call) {
  with_value<sorted_set_value>(call, call.words[1], [&](const sorted_set_value& set) {
    call.reply.array(call.words.size() - 2);
    for (const std::string_view member : call.words.subspan(2)) {
      const auto score = set.score_of(member);
      if (!score) {
        AsText ? call.reply.null() : call.reply.null_array();
      } else if (AsText) {
        call.reply.string(geo::text_of(geo::place_of(*score)));
      } else {
        geo::reply_with_place(call.reply, geo::place_of(*score));
      }
    }
  });
}

void geodist(data_call& call) {
  if (call.words.size() > 5) return call.reply.error(errors::syntax);
  const auto unit_m = geo::unit_argument(call.reply, call.words.size() == 5 ? call.words[4] : "m");
  if (!unit_m) return;
  with_value<sorted_set_value>(call, call.words[1], [&](const sorted_set_value& set) {
    const auto from = set.score_of(call.words[2]);
    const auto to = set.score_of(call.words[3]);
    if (!from || !to) return call.reply.null();
    geo::reply_with_distance(call.reply,
                             geo::distance_m(geo::place_of(*from), geo::place_of(*to)) / *unit_m);
  });
}

constexpr auto table = std::to_array<data_command>({
    {"geoadd", geoadd, true},
    {"geodist", geodist, true},
    {"geohash", geopos<true>, true},
    {"geopos", geopos<false>, true},
});

}  // namespace geo_members
}  // namespace

std::span<const data_command> geo_commands() noexcept { return geo_members::table; }

}  // namespace slotwise::commands
