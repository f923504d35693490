// The typed commands on sorted sets and places.
#include "integration/typed/scenario.hpp"

#include <limits>

namespace slotwise::test {
namespace {

using scores = std::vector<scored_member>;

SLOTWISE_SCENARIO(scores_are_set_under_conditions, everywhere) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  db.expect(cmd::zadd("z", "a", 0.1), true);
  db.expect(cmd::zadd("z", std::map<std::string, int>{{"b", 2}, {"c", 3}}), 2);
  db.expect(cmd::zadd("z", "a", 9, zadd_options().if_absent()), false);
  db.expect(cmd::zadd("z", "new", 9, zadd_options().if_present()), false);
  db.expect(cmd::zadd("z", {{"b", 1}, {"c", 4}}, zadd_options().if_greater().count_changed()), 1);
  db.expect(cmd::zincr_by("z", "b", 0.5), 2.5);
  db.expect(cmd::zincr_by("z", "b", 1, zadd_options().if_less()), nullopt);
  db.expect(cmd::zincr_by("z", "c", -infinity, zadd_options().if_less()), -infinity);
  db.expect(cmd::zscore("z", "a"), 0.1);
  db.expect(cmd::zmscore("z", {"b", "new", "c"}), {2.5, nullopt, -infinity});
  db.expect(cmd::zrank("z", "b"), 2);
  db.expect(cmd::zrev_rank("z", "b"), 0);
  db.expect(cmd::zrank("z", "new"), nullopt);
  db.expect(cmd::zrem("z", {"b", "c", "new"}), 2);
  db.expect(cmd::zcard("z"), 1);
  db.expect(cmd::zrand_member("z"), "a");
  db.expect(cmd::zrand_member("z", 2), {"a"});
  db.expect(cmd::zrand_member_with_scores("z", -2), {{"a", 0.1}, {"a", 0.1}});
}

SLOTWISE_SCENARIO(ranks_come_with_scores, {{7, 2}, {7, 2}, true}) {
  db.run(cmd::zadd("z", {{"a", 1}, {"b", 2.5}}));
  db.expect(cmd::zrank_with_score("z", "b"), std::pair(1, 2.5));
  db.expect(cmd::zrev_rank_with_score("z", "b"), std::pair(0, 2.5));
  db.expect(cmd::zrank_with_score("z", "c"), nullopt);
}

SLOTWISE_SCENARIO(ranges_go_by_rank_and_score, everywhere) {
  const auto reversed = zrange_options().reversed();
  db.run(cmd::zadd("{t}z", {{"a", 1}, {"b", 2}, {"c", 3}, {"d", 4}}));
  db.expect(cmd::zrange("{t}z", by_rank(1, -2)), {"b", "c"});
  db.expect(cmd::zrange_with_scores("{t}z", by_rank(0, 1), reversed), {{"d", 4}, {"c", 3}});
  db.expect(cmd::zrange("{t}z", by_score(2, 3), reversed), {"c", "b"});
  db.expect(cmd::zrange("{t}z", by_score().above(1).below(4)), {"b", "c"});
  db.expect(cmd::zrange("{t}z", by_score(), zrange_options().limit(1, 1)), {"b"});
  db.expect(
      cmd::zrange_with_scores("{t}z", by_score().at_least(3)).as<std::map<std::string, int>>(),
      {{"c", 3}, {"d", 4}});
  db.expect(cmd::zcount("{t}z", by_score().at_most(3)), 3);
  db.expect(cmd::zrange_store("{t}d", "{t}z", by_rank(0, 0), reversed), 1);
  db.expect(cmd::zscore("{t}d", "d"), 4);
  db.expect(cmd::zrem_range("{t}z", by_rank(0, 1)), 2);
  db.expect(cmd::zrem_range("{t}z", by_score(0, 3)), 1);
}

SLOTWISE_SCENARIO(ranges_go_by_bytes, everywhere) {
  db.run(cmd::zadd("z", {{"(", 0}, {"a", 0}, {"b", 0}, {"c", 0}}));
  db.expect(cmd::zrange("z", by_lex().above("(").at_most("b")), {"a", "b"});
  db.expect(cmd::zrange("z", by_lex().at_least("b"), zrange_options().reversed()), {"c", "b"});
  db.expect(cmd::zcount("z", by_lex()), 4);
  db.expect(cmd::zrem_range("z", by_lex().below("b")), 2);
}

SLOTWISE_SCENARIO(sorted_sets_are_popped_and_waited_for, everywhere) {
  using enum score_end;
  db.expect(cmd::zpop_min("{t}z"), {});
  db.expect(cmd::zmpop("{t}z", lowest), nullopt);
  db.expect(cmd::bzpop_min("{t}z", 2ms), nullopt);
  for (int n = 1; n <= 9; ++n) db.run(cmd::zadd("{t}z", n, n + 0.5));
  db.expect(cmd::zpop_min("{t}z"), {{"1", 1.5}});
  db.expect(cmd::zpop_max("{t}z", 2), {{"9", 9.5}, {"8", 8.5}});
  db.expect(cmd::zmpop({"{t}none", "{t}z"}, highest), popped<scores>{"{t}z", {{"7", 7.5}}});
  db.expect(cmd::bzpop_min({"{t}none", "{t}z"}, 1h), popped<scored_member>{"{t}z", {"2", 2.5}});
  db.expect(cmd::bzpop_max("{t}z", 1h), popped<scored_member>{"{t}z", {"6", 6.5}});
  db.expect(cmd::bzmpop("{t}z", lowest, 1h, 2), popped<scores>{"{t}z", {{"3", 3.5}, {"4", 4.5}}});
}

SLOTWISE_SCENARIO(sorted_sets_are_combined, everywhere) {
  const strings both{"{t}a", "{t}b"};
  db.run(cmd::zadd("{t}a", {{"x", 1}, {"y", 2}}));
  db.run(cmd::zadd("{t}b", {{"y", 3}, {"z", 4}}));
  db.expect(cmd::zunion(both), {"x", "z", "y"});
  db.expect(cmd::zunion_with_scores(both, combine_options().weights({10, 0.5}).take_max()),
            {{"z", 2}, {"x", 10}, {"y", 20}});
  db.expect(cmd::zinter(both), {"y"});
  db.expect(cmd::zinter_with_scores(both, combine_options().take_min()), {{"y", 2}});
  db.expect(cmd::zinter_card(both), 1);
  db.expect(cmd::zinter_card("{t}a", 1), 1);
  db.expect(cmd::zdiff(both), {"x"});
  db.expect(cmd::zdiff_with_scores(both), {{"x", 1}});
  db.expect(cmd::zunion_store("{t}d", both), 3);
  db.expect(cmd::zdiff_store("{t}d", both), 1);
  db.expect(cmd::zinter_store("{t}d", both, combine_options().take_max()), 1);
  db.expect(cmd::zscore("{t}d", "y"), 3);
}

// On the equator, where a degree is 111 km.
void add_places(stage& db) {
  db.expect(cmd::geo_add("{t}g", "west", {10, 0}), true);
  db.expect(cmd::geo_add("{t}g", {{"middle", {11, 0}}, {"east", {13, 0}}}), 2);
}

SLOTWISE_SCENARIO(places_are_stored_and_measured, everywhere) {
  add_places(db);
  db.expect(cmd::geo_add("{t}g", "north", {0, 50}, zadd_options().if_present()), false);
  const auto positions = db.run(cmd::geo_pos("{t}g", {"east", "north"}));
  EXPECT_NEAR(positions.at(0).value().longitude, 13, 1e-4);
  EXPECT_NEAR(positions.at(0).value().latitude, 0, 1e-4);
  EXPECT_EQ(positions.at(1), nullopt);
  EXPECT_NEAR(db.run(cmd::geo_dist("{t}g", "west", "middle")).value(), 111'226, 5);
  db.expect(cmd::geo_dist("{t}g", "west", "north"), nullopt);
  EXPECT_TRUE(db.run(cmd::geo_hash("{t}g", "west")).at(0).value().starts_with("s0"));
}

SLOTWISE_SCENARIO(places_are_searched, everywhere) {
  add_places(db);
  const auto all = geo_area::circle({13, 0}, 500'000);
  const auto nearest = geo_search_options().nearest_first();
  db.expect(cmd::geo_search("{t}g", all, nearest), {"east", "middle", "west"});
  db.expect(cmd::geo_search("{t}g", all, geo_search_options().farthest_first().count(1)), {"west"});
  EXPECT_EQ(db.run(cmd::geo_search("{t}g", all, geo_search_options().any(2))).size(), 2U);
  db.expect_members(cmd::geo_search("{t}g", geo_area::box({10, 0}, 300'000, 10)),
                    {"west", "middle"});
  db.expect(cmd::geo_search("{t}g", geo_area::box("west", 10, 300'000)), {"west"});

  const auto near_west = geo_area::circle("west", 150'000);
  const geo_match second = db.run(cmd::geo_search_with_details("{t}g", near_west, nearest)).at(1);
  EXPECT_EQ(second.member, "middle");
  EXPECT_NEAR(second.distance_metres, 111'226, 5);
  EXPECT_NEAR(second.position.longitude, 11, 1e-4);

  db.expect(cmd::geo_search_store("{t}d", "{t}g", near_west), 2);
  db.expect(cmd::geo_pos("{t}d", "middle"), {second.position});
  db.expect(cmd::geo_search_store_distances("{t}d", "{t}g", near_west), 2);
  EXPECT_NEAR(db.run(cmd::zscore("{t}d", "middle")).value(), 111'226, 5);
}

SLOTWISE_SCENARIO(places_are_searched_within_corners, {{9, 0}, since::never, true}) {
  add_places(db);
  db.expect(cmd::geo_search("{t}g", geo_area::polygon({{12, -1}, {14, -1}, {13, 1}})), {"east"});
}

}  // namespace
}  // namespace slotwise::test
