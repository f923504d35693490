// Whether and when a call is tried again, and the budget that retries and hedges draw on.
#include <gtest/gtest.h>

#include "core/retry.hpp"
#include "core/retry_budget.hpp"

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

constexpr time_point outset(1h);

TEST(classify, matches_the_whole_first_word) {
  EXPECT_EQ(classify("MOVED 1 a:1"), setback::moved);
  EXPECT_EQ(classify("ASK 1 a:1"), setback::ask);
  EXPECT_EQ(classify("TRYAGAIN"), setback::try_again);
  EXPECT_EQ(classify("BUSY a script is running"), setback::node_busy);
  EXPECT_EQ(classify("CLUSTERDOWN The cluster is down"), setback::cluster_down);
  for (const char* answer : {"BUSYKEY it exists", "BUSYGROUP it exists", "ERR MOVED", ""}) {
    EXPECT_FALSE(classify(answer)) << answer;
  }
}

TEST(classify, takes_a_refusal_inside_a_script_for_the_answer) {
  EXPECT_FALSE(classify("READONLY You can't write. script: 0123, on @user_script:1."));
}

TEST(retry_plan, never_repeats_a_write_that_may_have_run) {
  EXPECT_FALSE(plan_retry({.cause = setback::lost, .other_copy = true, .remaining = 1h}));
  EXPECT_TRUE(plan_retry({.cause = setback::lost, .repeatable = true, .remaining = 1h}));
}

TEST(retry_plan, repeats_a_refused_write_after_a_pause_and_from_the_budget) {
  for (const setback cause : {setback::try_again, setback::node_busy, setback::cluster_down,
                              setback::read_only, setback::logged_out}) {
    const retry_plan plan = plan_retry({.cause = cause, .remaining = 1s}).value();
    EXPECT_GT(plan.delay, 0ms);
    EXPECT_TRUE(plan.needs_budget);
  }
}

TEST(retry_plan, follows_two_redirects_at_once_then_slowly_then_not_at_all) {
  const auto after = [](unsigned redirects) {
    return plan_retry({.cause = setback::moved, .redirects = redirects, .remaining = 1s});
  };
  EXPECT_EQ(after(1).value().delay, 0ms);
  EXPECT_GT(after(2).value().delay, 0ms);
  EXPECT_FALSE(after(15).value().needs_budget);
  EXPECT_FALSE(after(16));
}

TEST(retry_plan, moves_a_read_to_another_copy_at_once_and_for_free) {
  for (const setback cause : {setback::node_busy, setback::lost}) {
    const retry_plan plan =
        plan_retry({.cause = cause, .repeatable = true, .other_copy = true, .remaining = 1s})
            .value();
    EXPECT_EQ(plan.delay, 0ms);
    EXPECT_FALSE(plan.needs_budget);
  }
}

TEST(retry_plan, gives_up_when_pinned_out_of_time_or_out_of_tries) {
  EXPECT_FALSE(plan_retry({.cause = setback::moved, .pinned = true, .remaining = 1s}));
  EXPECT_FALSE(plan_retry({.cause = setback::cluster_down, .remaining = 1ms}));
  EXPECT_FALSE(plan_retry({.cause = setback::cluster_down, .retries = 64, .remaining = 1h}));
}

TEST(backoff, doubles_up_to_its_limit_less_the_jitter) {
  EXPECT_EQ(backoff(10ms, 1s, 0, 0), 10ms);
  EXPECT_EQ(backoff(10ms, 1s, 3, 0), 80ms);
  EXPECT_EQ(backoff(10ms, 1s, UINT32_MAX, 0), 1s);
  EXPECT_EQ(std::chrono::round<std::chrono::milliseconds>(backoff(10ms, 1s, 9, 0.5)), 800ms);
}

int spend_all(retry_budget& budget, time_point now) {
  int retries = 0;
  while (budget.spend_on_retry(now)) ++retries;
  return retries;
}

TEST(retry_budget, allows_its_share_and_its_reserve_in_one_burst) {
  retry_budget budget(0.05, 3);
  for (int call = 0; call < 1000; ++call) budget.count_call(outset + call * 5ms);
  EXPECT_EQ(spend_all(budget, outset + 5s), 53);
}

TEST(retry_budget, keeps_the_reserve_from_hedges) {
  retry_budget budget(0.05, 3);
  for (int call = 0; call < 20; ++call) budget.count_call(outset);
  EXPECT_TRUE(budget.spend_on_hedge(outset));
  EXPECT_FALSE(budget.spend_on_hedge(outset));
  EXPECT_EQ(spend_all(budget, outset), 3);
}

TEST(retry_budget, forgets_calls_and_retries_after_ten_seconds) {
  retry_budget budget(0.5, 2);
  for (int call = 0; call < 10; ++call) budget.count_call(outset);
  EXPECT_EQ(spend_all(budget, outset), 7);
  EXPECT_EQ(spend_all(budget, outset + 9s), 0);
  EXPECT_EQ(spend_all(budget, outset + 10s), 2);
  EXPECT_EQ(spend_all(budget, outset + 24h), 2);
}

}  // namespace
}  // namespace slotwise::core
