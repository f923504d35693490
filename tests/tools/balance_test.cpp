// The planner of `slotwise cluster rebalance`.
#include "cluster/balance.hpp"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

namespace slotwise::program {
namespace {

using control::slot_set;
using layout = std::vector<slot_set>;

slot_range span_of(std::size_t first, std::size_t last) {
  return {static_cast<hash_slot>(first), static_cast<hash_slot>(last)};
}

layout even_layout(std::size_t count, std::size_t empty = 0) {
  layout shards(count + empty);
  for (std::size_t n = 0; n < count; ++n) {
    shards[n] = {span_of(n * slot_count / count, ((n + 1) * slot_count / count) - 1)};
  }
  return shards;
}

std::vector<double> loads_of(const layout& shards, const slot_weights& weights) {
  std::vector<double> loads;
  for (const slot_set& slots : shards) loads.push_back(weight_of(slots, weights));
  return loads;
}

class balance : public ::testing::Test {
protected:
  std::vector<slot_move> plan(const layout& shards, load_kind kind = load_kind::volume) const {
    return plan_balance(shards, weights, kind, 0.02);
  }

  slot_weights weights = slot_weights(slot_count, 1.0);
};

TEST_F(balance, moves_nothing_that_is_within_the_tolerance_or_has_no_load) {
  weights[0] = 100;
  EXPECT_TRUE(plan(even_layout(3)).empty());
  EXPECT_FALSE(plan_balance(even_layout(3), weights, load_kind::volume, 0).empty());
  EXPECT_TRUE(plan(even_layout(1)).empty());
  weights.assign(slot_count, 0);
  EXPECT_TRUE(plan(even_layout(3, 1), load_kind::heat).empty());
}

TEST_F(balance, fills_a_new_shard_with_one_range_from_each_other) {
  const auto moves = plan(even_layout(3, 1));
  ASSERT_EQ(moves.size(), 3U);
  for (const slot_move& move : moves) EXPECT_EQ(move.to, 3U);
  const layout after = after_moves(even_layout(3, 1), moves);
  EXPECT_EQ(loads_of(after, weights), std::vector(4, 4096.0));
  for (std::size_t shard = 0; shard < 3; ++shard) EXPECT_EQ(after[shard].size(), 1U);
  EXPECT_LE(after[3].size(), 3U);
  EXPECT_TRUE(plan(after).empty());
}

TEST_F(balance, shifts_the_border_between_neighbours) {
  EXPECT_EQ(plan({{span_of(0, 999)}, {span_of(1000, 16383)}}),
            (std::vector<slot_move>{{1, 0, {span_of(1000, 8191)}}}));
  EXPECT_EQ(plan({{span_of(0, 15999)}, {span_of(16000, 16383)}}),
            (std::vector<slot_move>{{0, 1, {span_of(8192, 15999)}}}));
}

TEST_F(balance, goes_round_a_slot_that_is_too_large_to_move) {
  weights[8191] = 100'000;
  const layout after = after_moves(even_layout(2), plan(even_layout(2)));
  EXPECT_EQ(after[0], slot_set{span_of(8191, 8191)});
}

TEST_F(balance, cools_a_shard_by_moving_its_next_hottest_slots_and_no_cold_one) {
  weights.assign(slot_count, 0);
  weights[10] = 500;
  weights[2000] = 400;
  weights[3000] = 300;
  EXPECT_EQ(plan(even_layout(3), load_kind::heat),
            (std::vector<slot_move>{{0, 1, {span_of(2000, 2000)}}, {0, 2, {span_of(3000, 3000)}}}));
}

TEST_F(balance, does_not_pass_a_lone_hot_slot_around) {
  weights.assign(slot_count, 0);
  weights[10] = 500;
  EXPECT_TRUE(plan(even_layout(3), load_kind::heat).empty());
  EXPECT_TRUE(plan(even_layout(3)).empty());
}

TEST_F(balance, moves_heat_that_is_spread_thinly_in_ranges) {
  const layout after = after_moves(even_layout(3, 1), plan(even_layout(3, 1), load_kind::heat));
  EXPECT_EQ(loads_of(after, weights), std::vector(4, 4096.0));
  EXPECT_LE(after[3].size(), 3U);
}

TEST_F(balance, gives_one_more_shard_its_share_of_five_hundred) {
  const layout before = even_layout(500, 1);
  EXPECT_NEAR(loads_of(after_moves(before, plan(before)), weights).back(), 16384.0 / 501, 2);
}

TEST_F(balance, of_random_loads_moves_owned_slots_once_and_lowers_the_peak) {
  const unsigned seed = std::random_device()();
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937 random(seed);
  for (int round = 0; round < 8; ++round) {
    const layout before = even_layout(2 + (random() % 6), 1 + (random() % 2));
    const bool has_giants = round % 4 >= 2;
    for (double& weight : weights) weight = static_cast<double>(random() % 100);
    for (int n = 0; has_giants && n < 8; ++n) weights[random() % slot_count] = 20'000.0 * n;
    const auto moves = plan(before, round % 2 == 0 ? load_kind::volume : load_kind::heat);

    slot_set moved;
    for (const slot_move& move : moves) {
      EXPECT_NE(move.from, move.to);
      EXPECT_EQ(control::shared_by(move.slots, before[move.from]), move.slots);
      EXPECT_TRUE(control::shared_by(move.slots, moved).empty());
      moved = control::joined(moved, move.slots);
    }
    const double peak = std::ranges::max(loads_of(after_moves(before, moves), weights));
    const double mean = weight_of(even_layout(1)[0], weights) / static_cast<double>(before.size());
    EXPECT_LE(peak, has_giants ? std::ranges::max(loads_of(before, weights)) : mean * 1.02);
  }
}

}  // namespace
}  // namespace slotwise::program
