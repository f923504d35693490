// The drill's arithmetic, plans, reports and precautions, without a server.
#include <gtest/gtest.h>

#include <slotwise/local/port.hpp>

#include "drill/output.hpp"
#include "drill/precautions.hpp"
#include "drill/report.hpp"
#include "this_machine.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

/// The first has few slots, and some slots have no owner.
topology two_shards(const std::string& replica_host = "127.0.0.1") {
  return topology(
      {{.primary = {.endpoint = {"127.0.0.1", 1}}, .slots = {{hash_slot{0}, hash_slot{31}}}},
       {.primary = {.endpoint = {"::1", 2}},
        .replicas = {{.endpoint = {replica_host, 3}}},
        .slots = {{hash_slot{8000}, hash_slot{16383}}}}});
}

step on_shard(std::size_t shard, window when, std::string fault = "none") {
  return {.when = when, .fault = std::move(fault), .shard = shard};
}

TEST(schedule, calls_are_evenly_spaced_and_spread_over_shards_of_any_size) {
  const topology map = two_shards();
  const schedule calls(
      {.load = {.rate = 1000, .write_percent = 20}, .steps = {on_shard(0, {1s, 2500ms})}}, map,
      "k");
  ASSERT_EQ(calls.calls(), 5000U);
  EXPECT_EQ(calls.due(1234), 1234ms);

  int on_first = 0;
  int writes = 0;
  for (std::uint64_t call = 0; call < calls.calls(); ++call) {
    ASSERT_EQ(map.owner(slot_of(calls.key(call))), &map.shards()[calls.shard(call)]);
    if (calls.shard(call) == 0) ++on_first;
    if (calls.is_write(call)) ++writes;
  }
  EXPECT_NEAR(on_first, 2500, 150);
  EXPECT_NEAR(writes, 1000, 150);
}

TEST(tally, p99_is_close_and_counts_a_missed_call_as_slowest) {
  tally calls;
  for (int ms = 1; ms <= 100; ++ms) {
    calls.add_call();
    calls.add_answer(std::chrono::milliseconds(ms));
  }
  EXPECT_GE(calls.read().p50, 50ms);
  EXPECT_LT(calls.read().p50, 51ms);
  EXPECT_GE(calls.read().p99, 99ms);
  EXPECT_LT(calls.read().p99, 100ms);
  calls.add_call();
  EXPECT_GE(calls.read().p99, 100ms);
  calls.add_call();
  EXPECT_EQ(calls.read().p99, std::nullopt);
}

class scoring : public ::testing::Test {
protected:
  const plan drill{{.load = {.rate = 200},
                    .steps = {on_shard(0, {1s, 3s})},
                    .objectives = {{shard_group::healthy, {2s, 3s}}, {shard_group::all, {0s, 6s}}}},
                   two_shards()};
  const schedule calls{drill.asked, drill.map, "k"};
  scoreboard board{calls, drill};
  score kept;
};

TEST_F(scoring, a_call_that_is_late_or_never_made_is_missed) {
  board.record_answer(0, 250ms);
  board.record_answer(1, 251ms);
  board.close_second(kept);
  const by_shard& shards = kept.seconds.at(0);
  EXPECT_EQ(shards[0].calls + shards[1].calls, 200U);
  EXPECT_EQ(shards[0].answered + shards[1].answered, 1U);
  ASSERT_EQ(kept.samples.size(), 5U);
  EXPECT_EQ(kept.samples[0][0].calls + kept.samples[0][1].calls, 40U);
  EXPECT_EQ(kept.samples[0][calls.shard(0)].answered, 1U);
}

TEST_F(scoring, totals_and_objectives_cover_their_own_calls) {
  // The fault's first second gets no answer; nor does the target ever.
  for (std::uint64_t call = 0; call < calls.calls(); ++call) {
    if (calls.shard(call) == 1 && call / 200 != 1) board.record_answer(call, 1ms);
  }
  for (std::size_t second = 0; second < calls.seconds(); ++second) board.close_second(kept);
  EXPECT_EQ(kept.all.calls, 400U);
  EXPECT_EQ(kept.target.percent(), 0);
  EXPECT_NEAR(*kept.healthy.percent(), 50, 15);
  EXPECT_EQ(kept.objectives.at(0).percent(), 100);
  EXPECT_EQ(kept.objectives.at(1).calls, 1200U) << "an objective may prolong the drill";
}

TEST(verdict, needs_the_percentage_the_p99_and_at_least_one_call) {
  EXPECT_TRUE(meets({.calls = 1000, .answered = 999}, {.percent = 99.9}));
  EXPECT_FALSE(meets({.calls = 1000, .answered = 998}, {.percent = 99.9}));
  EXPECT_FALSE(meets({}, {.percent = 0}));
  EXPECT_TRUE(meets({.calls = 1, .answered = 1, .p99 = 5ms}, {.p99 = 5ms}));
  EXPECT_FALSE(meets({.calls = 1, .answered = 1, .p99 = 6ms}, {.p99 = 5ms}));
  EXPECT_FALSE(meets({.calls = 2, .answered = 1}, {.percent = 50, .p99 = 5ms}));
}

std::string refusal_of(std::vector<step> steps) try {
  plan({.steps = std::move(steps)}, two_shards()).require_watched_shards();
  return "";
} catch (const usage_error& refusal) {
  return refusal.what();
}

TEST(plan, refuses_what_the_map_lacks_and_two_faults_at_once_on_one_node) {
  EXPECT_EQ(refusal_of({on_shard(0, {1s, 2s}), on_shard(0, {2s, 3s}), on_shard(1, {1s, 3s})}), "");
  EXPECT_EQ(refusal_of({on_shard(0, {2s, 4s}), on_shard(0, {1s, 3s}, "pause")}),
            R"(127.0.0.1:1 has the fault pause until 3 s: give this step a later "at")");
  EXPECT_NE(refusal_of({on_shard(0, {1s, 3s}, "reshard"), on_shard(1, {2s, 4s})}), "");
  EXPECT_EQ(refusal_of({on_shard(2, {1s, 2s})}), "there is no shard 2: this cluster has 0 to 1");
  EXPECT_TRUE(refusal_of({{.zone = "a\nb"}}).starts_with(R"(no node is in the zone a\nb: add)"));
  EXPECT_TRUE(refusal_of({{.node = address("::1", 9)}}).starts_with("there is no node [::1]:9"));
}

TEST(plan, takes_a_shard_for_a_target_only_if_its_primary_is_struck) {
  const plan on_replica({.steps = {{.node = address("127.0.0.1", 3)}}}, two_shards());
  EXPECT_EQ(on_replica.is_target, std::vector({false, false}));
  EXPECT_EQ(on_replica.asked.objectives.at(0).shards, shard_group::healthy);

  const plan on_all({.steps = {step()}}, two_shards());
  EXPECT_EQ(on_all.steps[0].nodes.size(), 3U);
  EXPECT_EQ(on_all.asked.objectives.at(0).shards, shard_group::all);
}

/// Every call is answered, but those of `sick`.
report report_on(const plan& drill, std::size_t sick) {
  const schedule calls(drill.asked, drill.map, "k");
  scoreboard board(calls, drill);
  for (std::uint64_t call = 0; call < calls.calls(); ++call) {
    if (calls.shard(call) != sick) board.record_answer(call, 1ms);
  }
  report found{.drill = drill,
               .length_seconds = calls.seconds(),
               .samples_per_second = samples_per_second(calls),
               .steps = {{"paused"}},
               .contenders = std::vector<contender_report>(1),
               .complete = true};
  for (std::size_t second = 0; second < calls.seconds(); ++second) {
    board.close_second(found.contenders[0]);
  }
  return found;
}

TEST(verdict, needs_a_takeover_that_the_drill_did_not_force_and_says_what_went_unchecked) {
  const plan drill({.load = {.rate = 100},
                    .steps = {on_shard(1, {1s, 2s})},
                    .objectives = {{.shards = shard_group::all, .when = {1s, 2s}, .exempt = {0}}},
                    .takeovers = {1},
                    .unchecked = {"Takeover was not checked for shard 0."}},
                   two_shards());
  report found = report_on(drill, 0);
  found.failovers.emplace();
  EXPECT_FALSE(found.passed());
  found.failovers->push_back({.shard = 1, .forced = true});
  const std::string page = html_page(found);
  for (const char* part : {"<b>FAIL</b>", "No replica was seen to take over shard 1",
                           "the drill forced", "Takeover was not checked for shard 0."}) {
    EXPECT_NE(page.find(part), std::string::npos) << part;
  }
  found.failovers->front().forced = false;
  EXPECT_TRUE(found.passed());
}

TEST(page, shows_every_name_as_text) {
  const std::string name = "<b x='\"&\x1b\xff";
  const topology map(
      {{.primary = {.endpoint = {name, 1}, .zone = name},
        .slots = {{hash_slot{0}, hash_slot{9000}}}},
       {.primary = {.endpoint = {"h", 2}}, .slots = {{hash_slot{9001}, hash_slot{16383}}}}});
  const plan drill({.name = name,
                    .description = name,
                    .load = {.rate = 10},
                    .steps = {{.when = {1s, 2s}, .fault = "none", .zone = name}}},
                   map);
  report found = report_on(drill, 0);
  found.engine = found.contenders[0].first_failure = name;
  found.problems = {name};
  found.failovers = {{failover{0, {name, 1}, {name, 2}, name}}};

  const std::string page = html_page(found);
  EXPECT_NE(page.find(R"(Zone &#60;b x=&#39;&#34;&#38;\x1b\xff (1 node))"), std::string::npos);
  for (const char* raw : {"<b x", "\x1b", "\xff", "<script", "href", "src="}) {
    EXPECT_EQ(page.find(raw), std::string::npos) << raw;
  }
}

TEST(chart, of_many_shards_has_the_target_and_those_that_did_worst) {
  std::vector<shard> shards;
  for (std::uint16_t n = 0; n < 32; ++n) {
    shards.push_back(
        {.primary = {.endpoint = {"h", n}},
         .slots = {{static_cast<hash_slot>(n * 512), static_cast<hash_slot>((n * 512) + 511)}}});
  }
  const plan drill({.load = {.rate = 500}, .steps = {on_shard(20, {1s, 2s})}}, topology(shards));
  const std::string svg = availability_chart(report_on(drill, 30));
  for (const char* part : {">shard 20 (target)<", ">shard 30<", ">0.0%<", "20 more are left out"}) {
    EXPECT_NE(svg.find(part), std::string::npos) << part;
  }
}

TEST(precautions, one_seed_or_node_off_loopback_needs_consent) {
  EXPECT_NO_THROW(require_loopback({{"LocalHost", 1}}, two_shards("127.9.9.9")));
  EXPECT_THROW(require_loopback({{"db.example", 1}}, two_shards()), usage_error);
  for (const char* host : {"192.0.2.1", "2001:db8::1", "127.0.0.1.example", "localhost.example"}) {
    EXPECT_THROW(require_loopback({}, two_shards(host)), usage_error) << host;
  }
}

TEST(precautions, a_process_is_taken_for_a_server_only_if_it_listens_on_its_port) {
  const local::reserved_port port;
  EXPECT_FALSE(listens_on(::getpid(), port.number()));
  const auto listener = port.listen();
  EXPECT_TRUE(listens_on(::getpid(), port.number()));
  EXPECT_FALSE(listens_on(::getppid(), port.number()));
}

}  // namespace
}  // namespace slotwise::program::drill
