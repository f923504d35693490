// How soon the client gets over a fault, and what it costs meanwhile.
#include <gtest/gtest.h>

#include "sim/model/wire.hpp"
#include "sim/scale/fleet.hpp"
#include "sim/scenario.hpp"

namespace slotwise::sim {
namespace {

const std::array<ailments, 3> deaths = {
    {{.down = true}, {.frozen = true}, {.down = true, .cut_off = true}}};

options with_timeout(duration timeout) {
  options settings = seeded_options();
  settings.timeout = timeout;
  return settings;
}

TEST(recovery, promoted_replicas_slots_work_within_a_second) {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    const std::array<duration, 3> timeouts = {250ms, 1s, 10s};
    scenario story(with_timeout(timeouts.at(seed / 3 % 3)), seed);
    const auto& calls = story.load(story.write(0), 10ms);
    story.servers.at(0).set(deaths.at(seed % 3));
    story.time.run_for(story.time.luck.between(500ms, 4s));
    story.servers.promote({1});
    EXPECT_TRUE(story.succeeds_within(calls, 1s)) << "seed " << seed;
  }
}

TEST(recovery, patient_write_on_a_deposed_primary_does_not_hold_up_its_slot) {
  scenario story(with_timeout(30s));
  const auto& calls = story.load(story.write(0), 10ms);
  story.servers.at(0).set({.frozen = true});
  story.servers.promote({1});
  // The new map comes before the old primary has been silent for long, and drops it.
  story.time.after(200ms, [&] { story.servers.at(2).connections().back()->reset(); });
  EXPECT_TRUE(story.succeeds_within(calls, 2s));
}

TEST(recovery, endless_blocking_call_ends_when_its_silent_primary_is_deposed) {
  scenario story;
  const auto& popped = story.start(cmd::call("BLPOP", story.key(0), 0));
  story.time.run_for(10ms);
  story.servers.at(0).set({.cut_off = true});
  story.time.run_for(5s);
  story.servers.promote({1});
  ASSERT_TRUE(story.time.run_until([&] { return popped.has_value(); }, 60s, 100ms));
  EXPECT_EQ(popped->error().kind(), errc::connection_lost);
  EXPECT_EQ(popped->error().delivery(), delivery::unknown);
}

TEST(recovery, silent_connection_is_replaced_while_its_siblings_work) {
  options settings = seeded_options();
  settings.connections = 2;
  scenario story(settings);
  const auto& even = story.load(story.write(0), 10ms);
  const auto& odd = story.load(cmd::call("GET", key_in(hash_slot{1})), 10ms);
  story.servers.at(0).connections().back()->go_silent();
  story.time.run_for(settings.dead_after + 2 * settings.timeout);
  EXPECT_GT(even.failed + odd.failed, 0);
  EXPECT_TRUE(story.succeeds_within(even, 100ms));
  EXPECT_TRUE(story.succeeds_within(odd, 100ms));
}

TEST(recovery, patient_call_outwaits_a_pause_that_would_end_the_connection) {
  scenario story;
  story.servers.at(0).set({.frozen = true});
  const auto& patient = story.start(story.write(0).timeout(10s));
  story.time.run_for(9s);
  story.servers.heal(story.servers.at(0));
  story.time.run_for(10ms);
  EXPECT_TRUE(patient && *patient);
}

TEST(recovery, reply_over_the_limit_costs_one_connection_and_one_call) {
  options settings = seeded_options();
  settings.max_reply_bytes = 2048;
  scenario story(settings);
  const auto dials = [&] {
    const stats counted = story.subject.read_stats();
    const address& primary = story.servers.at(0).info().endpoint;
    const auto found = std::ranges::find(counted.nodes, primary, &node_stats::node);
    return found != counted.nodes.end() ? found->dials : 0;
  };
  const std::uint64_t dials_before = dials();
  const auto& huge = story.start(cmd::call("HGET", story.key(0), "#61"));
  const auto& next = story.start(cmd::call("HGET", story.key(0), "#1"));
  story.time.run_for(2s);
  ASSERT_TRUE(huge && !*huge);
  EXPECT_EQ(huge->error().kind(), errc::protocol_error);
  EXPECT_EQ(std::ranges::count(story.runs, 61), 1);
  EXPECT_TRUE(next && *next);
  EXPECT_EQ(dials(), dials_before + 1);
}

TEST(down_node, gets_at_most_two_dials_a_second) {
  for (const std::uint32_t connections : {1U, 4U}) {
    for (const ailments& death : deaths) {
      options settings = seeded_options();
      settings.connections = connections;
      scenario story(settings);
      const auto& calls = story.load(story.write(0), 20ms);
      const time_point crash = story.time.now();
      story.servers.at(0).set(death);
      story.time.run_for(60s);

      const std::size_t dials = most_within(story.servers.at(0).dials, 1s, crash + 1s);
      EXPECT_GE(dials, 1);
      // A silent node is found out later, and its connections are then all dialled once.
      EXPECT_LE(most_within(story.servers.at(0).dials, 1s, crash + 6s), 2) << connections;
      EXPECT_TRUE(connections > 1 || dials <= 2) << dials;
      story.servers.heal(story.servers.at(0));
      EXPECT_TRUE(story.succeeds_within(calls, 3s));
    }
  }
}

TEST(down_node, costs_no_more_memory_after_a_minute_than_after_ten_seconds) {
  const auto weight_after = [](const ailments& death, duration time) {
    scenario story;
    story.load(story.write(0), 4ms);
    story.servers.at(0).set(death);
    story.time.run_for(time);
    return story.subject.weigh_by_destroying();
  };
  constexpr std::size_t allocator_noise = 32U << 10U;  // Less than 3 bytes for each call.
  for (const ailments& death : deaths) {
    EXPECT_LE(weight_after(death, 60s), weight_after(death, 10s) + allocator_noise);
  }
}

}  // namespace
}  // namespace slotwise::sim
