// The decisions of a node whose role comes from a file, where real servers cannot be made to go.
#include "server/driver/director.hpp"

#include <gmock/gmock.h>

namespace slotwise::server {
namespace {

using replication::copy_state;
using replication::duty;
using replication::history_id;
using replication::peer_standing;
using replication::term;
using ::testing::HasSubstr;

/// Node `a` is the primary, and `b` and `c` its replicas.
class directing : public ::testing::Test {
protected:
  static node_description member(const char* name, node_role role) {
    return {{.id = {name}, .endpoint = {name, 1}}, role};
  }

  /// Each term has the history of its number, and went on from the one before.
  static peer_standing copy(const char* name, copy_state state, std::uint64_t in_term,
                            std::uint64_t offset) {
    return {.id = {name},
            .loaded = true,
            .has_keys = true,
            .what = duty::lend,
            .ordered_term = term{in_term},
            .copy = state,
            .at = {term{in_term}, offset},
            .history = history_id{in_term},
            .previous_history = history_id{in_term - 1}};
  }

  direction decide(const peer_standing& own, const std::vector<peer_standing>& answers,
                   const replication::orders& given = {}) const {
    shard_situation now{shard, *std::ranges::find(shard.nodes, own.id, &node_info::id), given, own};
    for (const peer_standing& each : answers) now.answers[each.id.text] = each;
    return direct(now);
  }

  const shard_description shard{.nodes = {member("a", node_role::primary),
                                          member("b", node_role::replica),
                                          member("c", node_role::replica)}};
  const peer_standing b_at_50 = copy("b", copy_state::exact, 5, 50);
  const peer_standing c_is_down{.problem = "refused", .id = {"c"}};
};

TEST_F(directing, only_a_primary_that_lost_nothing_does_without_an_answer) {
  const peer_standing exact = copy("a", copy_state::exact, 5, 60);
  EXPECT_EQ(decide(exact, {b_at_50}).orders.what, duty::hold);
  EXPECT_EQ(decide(exact, {b_at_50, c_is_down}).orders.what, duty::lead);
  for (const copy_state state : {copy_state::ragged, copy_state::filling, copy_state::empty}) {
    const direction next = decide(copy("a", state, 5, 60), {b_at_50, c_is_down});
    EXPECT_EQ(next.orders.what, duty::hold);
    EXPECT_THAT(next.waiting_for, HasSubstr("c:1 cannot be asked (refused)"));
  }
}

TEST_F(directing, a_primary_borrows_from_the_latest_term_and_then_leads_above_all_that_it_saw) {
  peer_standing c = copy("c", copy_state::ragged, 6, 40);
  c.ordered_term = term{8};
  const direction first = decide(copy("a", copy_state::exact, 5, 45), {b_at_50, c});
  EXPECT_EQ(first.orders.what, duty::follow);
  EXPECT_EQ(first.orders.source.id.text, "c");
  const direction second = decide(copy("a", copy_state::exact, 6, 40), {b_at_50, c}, first.orders);
  EXPECT_EQ(second.orders.what, duty::lead);
  EXPECT_EQ(second.orders.in_term, term{9});
  EXPECT_EQ(decide(copy("a", copy_state::exact, 9, 70), {}, second.orders).orders, second.orders);
}

TEST_F(directing, a_primary_never_trades_its_keys_for_those_of_another_shard) {
  const direction next =
      decide(copy("a", copy_state::exact, 5, 60), {b_at_50, copy("c", copy_state::exact, 20, 1)});
  EXPECT_EQ(next.orders.what, duty::hold);
  EXPECT_THAT(next.waiting_for, HasSubstr("c:1 has keys that it did not get from this node"));
}

TEST_F(directing, a_half_made_copy_is_neither_borrowed_nor_led_with) {
  const std::vector halves = {copy("b", copy_state::filling, 5, 90),
                              copy("c", copy_state::filling, 5, 90)};
  EXPECT_EQ(decide(copy("a", copy_state::ragged, 5, 60), halves).orders.what, duty::lead);
  EXPECT_THAT(decide(copy("a", copy_state::filling, 5, 60), halves).waiting_for,
              HasSubstr("its copy is half made"));
}

TEST_F(directing, a_replica_follows_only_the_node_that_the_file_names_and_only_once_it_leads) {
  peer_standing primary = copy("a", copy_state::exact, 6, 60);
  primary.what = duty::hold;
  EXPECT_EQ(decide(b_at_50, {primary}).orders.what, duty::lend);
  primary.what = duty::lead;
  const direction next = decide(b_at_50, {primary});
  EXPECT_EQ(next.orders.what, duty::follow);
  EXPECT_EQ(next.orders.in_term, term{6});
  EXPECT_EQ(next.warning, "");

  shard_situation misled{shard, shard.nodes[1], {}, b_at_50};
  (misled.answers["a"] = primary).id.text = "stranger";
  EXPECT_EQ(direct(misled).orders.what, duty::lend);
}

}  // namespace
}  // namespace slotwise::server
