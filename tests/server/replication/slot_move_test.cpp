// Slots that move between services within one process, and the ways in which a move fails.
#include <gtest/gtest.h>

#include "server/replication/embedded_shard.hpp"

namespace slotwise::test {
namespace {

using namespace replication;
using namespace std::chrono_literals;
using local::eventually;
using storage::outcome;

constexpr slot_range low_slots{hash_slot{0}, hash_slot{8191}};
constexpr slot_range high_slots{hash_slot{8192}, hash_slot{16383}};

/// From `a`, which has all slots, to `target`, which `b` follows.
class a_move : public a_shard {
protected:
  a_move() {
    a.orders.slots = {low_slots, high_slots};
    a.orders.discarded.emplace();
    lead(a, 1, {});
    lead(target, 1, {{"b"}});
    follow(b, 1, target);
    fill(a, "key", 300, 1000);
  }

  void begin(std::uint64_t bytes_per_second = 0) {
    a.orders.exports = {{move_id{7}, {high_slots}, target.self(), bytes_per_second}};
    a.obey();
    target.orders.imports = {{move_id{7}, {high_slots}}};
    target.obey();
  }

  void pause(bool paused = true) {
    a.orders.exports[0].paused = paused;
    a.obey();
  }

  bool reaches(move_state state) {
    return eventually([&] { return a.status().exports.at(0).state == state; });
  }

  bool is_under_way() {
    return eventually([&] { return target.status().has_keys; });
  }

  embedded_node target{"t", {.workers = 4}};
};

TEST_F(a_move, hands_over_an_exact_copy_under_writes_and_the_source_then_discards_its_own) {
  fill(target, "leftover{a}", 3);
  ASSERT_TRUE(catches_up(b, target));
  {
    const auto writes = churn(a);
    begin();
    ASSERT_TRUE(reaches(move_state::caught_up));
    pause();
    ASSERT_TRUE(reaches(move_state::handed_over));
  }
  const auto moved = a.contents(high_slots);
  EXPECT_FALSE(moved.empty());
  EXPECT_TRUE(target.contents() == moved);
  EXPECT_TRUE(b.contents() == moved);
  EXPECT_EQ(target.status().imports.at(0).state, move_state::handed_over);
  EXPECT_TRUE(target.service().gate().handing_over());

  target.orders.imports.clear();
  target.orders.slots = {high_slots};
  target.obey();
  a.orders.exports.clear();
  a.orders.discarded = std::vector{high_slots};
  a.orders.slots = {low_slots};
  a.obey();
  EXPECT_TRUE(eventually([&] { return !a.service().gate().paused(high_slots.first); }));
  EXPECT_TRUE(a.contents(high_slots).empty());
  EXPECT_FALSE(a.contents(low_slots).empty());
  EXPECT_TRUE(target.contents() == moved);
}

TEST_F(a_move, is_not_handed_over_until_the_followers_of_the_target_have_it) {
  ASSERT_TRUE(eventually([&] { return target.status().followers[0].in_sync; }));
  begin();
  ASSERT_TRUE(reaches(move_state::caught_up));
  b.cut_off();
  fill(a, "late{a}", 1);
  pause();
  ASSERT_TRUE(eventually([&] { return target.service().gate().handing_over(); }));
  EXPECT_FALSE(
      eventually([&] { return a.status().exports[0].state != move_state::caught_up; }, 300ms));
  b.cut_off(false);
  ASSERT_TRUE(reaches(move_state::handed_over));
  EXPECT_TRUE(b.contents().contains("late{a}0"));
  pause(false);
  EXPECT_TRUE(reaches(move_state::failed));
}

TEST_F(a_move, fails_when_the_link_breaks_and_its_leftovers_go_with_the_order) {
  begin(1000);
  ASSERT_TRUE(is_under_way());
  EXPECT_LT(a.status().exports[0].copied_bytes, 100'000);
  a.cut_off();
  EXPECT_TRUE(reaches(move_state::failed));
  EXPECT_TRUE(eventually([&] { return target.status().imports[0].state == move_state::failed; }));
  target.orders.imports.clear();
  target.orders.discarded = std::vector{high_slots};
  target.obey();
  EXPECT_TRUE(eventually([&] { return !target.status().has_keys; }));
  EXPECT_TRUE(becomes_copy_of(b, target));
}

TEST_F(a_move, fails_rather_than_leave_out_a_damaged_record) {
  const std::string value(2000, 'd');
  ASSERT_GE(slot_of("a"), high_slots.first);
  ASSERT_EQ(a.set("a", value), outcome::done);
  a.restart_with_damage_in(value);
  a.obey();
  begin();
  EXPECT_TRUE(reaches(move_state::failed));
  EXPECT_TRUE(target.logged("the source cannot read one of the slots' records"));
}

TEST_F(a_move, that_etcd_has_forgotten_deletes_nothing_and_is_logged) {
  a.orders.slots = {low_slots};
  lead(a, 2, {});
  EXPECT_TRUE(a.logged("key(s) of slots that are not this shard's"));
  EXPECT_EQ(a.contents().size(), 300);
}

TEST_F(a_move, fails_when_the_source_is_flushed) {
  begin(1000);
  ASSERT_TRUE(is_under_way());
  a.flush_all();
  EXPECT_TRUE(target.logged("FLUSHALL ran on the source"));
  EXPECT_TRUE(reaches(move_state::failed));
}

TEST_F(a_move, fails_when_the_target_is_flushed) {
  begin(1000);
  ASSERT_TRUE(is_under_way());
  target.flush_all();
  EXPECT_TRUE(a.logged("FLUSHALL ran on the target"));
  EXPECT_TRUE(reaches(move_state::failed));
}

}  // namespace
}  // namespace slotwise::test
