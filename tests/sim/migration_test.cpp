// Planned changes: no call fails, and none overtakes another.
#include <gtest/gtest.h>

#include "sim/scenario.hpp"

namespace slotwise::sim {
namespace {

TEST(migration, call_sent_on_by_ask_is_not_overtaken_when_the_slot_stays_after_all) {
  scenario story;
  story.servers.migrations[story.slot(0)] = {.source = 0, .target = 1, .moved = {story.key(0)}};
  story.servers.at(2).set({.frozen = true});
  story.start(story.write(0, 1));
  story.time.run_for(10ms);

  story.servers.migrations.clear();
  story.start(story.write(0, 2));
  story.time.run_for(10ms);
  story.servers.heal(story.servers.at(2));
  story.time.run_for(100ms);
  EXPECT_EQ(story.runs, (std::vector<std::uint64_t>{1, 2}));
}

TEST(migration, write_that_later_ones_no_longer_wait_for_ends_as_unknown) {
  scenario story;
  story.servers.at(0).set({.frozen = true});
  const auto& stuck = story.start(story.write(0, 1).timeout(30s));
  story.servers.promote({1});
  story.time.run_for(3s);
  story.start(story.write(0, 2));
  story.time.run_for(10ms);

  story.servers.promote({0});
  story.servers.heal(story.servers.at(0));
  story.time.run_for(10ms);
  EXPECT_EQ(story.runs.at(0), 2);
  ASSERT_TRUE(stuck && !*stuck);
  EXPECT_EQ(stuck->error().delivery(), delivery::unknown);
}

TEST(migration, call_that_becomes_a_broadcast_remembers_that_it_may_have_run) {
  scenario story;
  story.servers.reassign({hash_slot{0}, static_cast<hash_slot>(slot_count - 1)}, 0);
  story.time.run_for(20s);
  story.servers.at(0).set({.frozen = true});
  const auto& keys = story.start(cmd::call("KEYS", "#1").timeout(30s));
  story.servers.reassign({hash_slot{0}, hash_slot{0}}, 1);
  story.servers.at(2).set({.down = true});
  story.time.run_for(3s);

  story.servers.at(0).set({.down = true});
  story.time.run_for(5s);
  ASSERT_TRUE(keys && !*keys);
  EXPECT_EQ(keys->error().delivery(), delivery::unknown);
}

TEST(migration, planned_changes_fail_no_call) {
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    scenario story(seeded_options(), seed);
    story.servers.gossip_time = 1s;
    const auto& calls = story.load(story.write(0), 500us);
    story.servers.promote({1});
    story.time.run_for(300ms);
    story.servers.migrations[story.slot(0)] = {.source = 0, .target = 1, .moved = {story.key(0)}};
    story.time.run_for(300ms);
    story.servers.reassign({story.slot(0), story.slot(0)}, 1);
    story.servers.migrations.clear();
    story.time.run_for(300ms);
    story.servers.reassign({story.slot(0), story.slot(1)}, 2);
    story.time.run_for(1s);

    EXPECT_EQ(calls.failed, 0) << "seed " << seed;
    EXPECT_GT(calls.succeeded, 3700) << "seed " << seed;
    EXPECT_GT(story.subject.read_stats().asked, 0);
  }
}

}  // namespace
}  // namespace slotwise::sim
