// The drill's arithmetic and precautions, without a server.
#include <gtest/gtest.h>

#include "drill/precautions.hpp"
#include "drill/report.hpp"
#include "subcommands.hpp"
#include "this_machine.hpp"

#include <slotwise/local/port.hpp>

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

TEST(schedule, calls_are_evenly_spaced_and_spread_over_shards_of_any_size) {
  const topology map = two_shards();
  const schedule calls({.length = 1500ms, .rate = 1000}, map, "k");
  ASSERT_EQ(calls.calls(), 5000U);
  EXPECT_EQ(calls.due(1234), 1234ms);

  int on_first = 0;
  for (std::uint64_t call = 0; call < calls.calls(); ++call) {
    ASSERT_EQ(map.owner(slot_of(calls.key(call))), &map.shards()[calls.shard(call)]);
    if (calls.shard(call) == 0) ++on_first;
  }
  EXPECT_NEAR(on_first, 2500, 150);
}

TEST(tally, p99_is_close_and_counts_a_missed_call_as_slowest) {
  tally calls;
  for (int ms = 1; ms <= 100; ++ms) {
    calls.add_call();
    calls.add_answer(std::chrono::milliseconds(ms));
  }
  EXPECT_GE(calls.read().p99, 99ms);
  EXPECT_LT(calls.read().p99, 100ms);
  calls.add_call();
  EXPECT_GE(calls.read().p99, 100ms);
  calls.add_call();
  EXPECT_EQ(calls.read().p99, std::nullopt);
}

class scoring : public ::testing::Test {
protected:
  const settings wanted{.shard = 0, .length = 2s, .rate = 100, .within = 250ms};
  const schedule calls{wanted, two_shards(), "k"};
  scoreboard score{calls, wanted};

  void close_all() {
    for (std::size_t second = 0; second < calls.seconds(); ++second) score.close_second();
  }
};

TEST_F(scoring, a_call_that_is_late_or_never_made_is_missed) {
  score.record_answer(0, 250ms);
  score.record_answer(1, 251ms);
  const auto shards = score.close_second();
  EXPECT_EQ(shards[0].calls + shards[1].calls, 100U);
  EXPECT_EQ(shards[0].answered + shards[1].answered, 1U);
}

TEST_F(scoring, totals_cover_the_calls_that_were_due_during_the_fault) {
  // The fault's first second, calls 100 to 199, gets no answer; nor does the target ever.
  for (std::uint64_t call = 0; call < calls.calls(); ++call) {
    if (calls.shard(call) == 1 && call / 100 != 1) score.record_answer(call, 1ms);
  }
  close_all();
  EXPECT_EQ(score.during_fault().all.calls, 200U);
  EXPECT_EQ(score.during_fault().target.percent(), 0);
  EXPECT_NEAR(*score.during_fault().healthy.percent(), 50, 15);
  EXPECT_EQ(score.after_first_second().all.calls, 100U);
  EXPECT_EQ(score.after_first_second().healthy.percent(), 100);
}

TEST(verdict, needs_the_objective_and_at_least_one_call) {
  const auto with = [](figures healthy) {
    return contender_report{.during_fault = {.healthy = healthy}};
  };
  EXPECT_TRUE(with({.calls = 1000, .answered = 999}).met(99.9));
  EXPECT_FALSE(with({.calls = 1000, .answered = 998}).met(99.9));
  EXPECT_FALSE(with({}).met(0));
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
