// A few hundred random runs, and that a seed decides everything.
#include <gtest/gtest.h>

#include <iostream>
#include <sstream>

#include "sim/random/run.hpp"

namespace slotwise::sim {
namespace {

TEST(random_runs, keep_every_promise) {
  constexpr std::uint64_t seeds = 300;
  stats sum;
  std::cout << "seeds:";
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    std::cout << ' ' << seed << std::flush;  // In case it crashes.
    const run_report report = run_seed(seed);
    EXPECT_EQ(report.violation, "") << "to see it again: slotwise-sim replay " << seed;
    for (const auto counter :
         {&stats::moved, &stats::asked, &stats::retries, &stats::retries_denied,
          &stats::reads_rerouted, &stats::hedges_won}) {
      sum.*counter += report.counted.*counter;
    }
  }
  std::cout << '\n';

  // Or the faults have stopped reaching the paths that they are meant for.
  EXPECT_GT(sum.moved, seeds);
  EXPECT_GT(sum.asked, seeds);
  EXPECT_GT(sum.retries, seeds);
  EXPECT_GT(sum.retries_denied, 0);
  EXPECT_GT(sum.reads_rerouted, 0);
  EXPECT_GT(sum.hedges_won, 0);
}

TEST(random_runs, replay_event_for_event) {
  std::uint64_t last_digest = 0;
  std::string traces;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    std::ostringstream first;
    std::ostringstream second;
    const std::uint64_t untraced = run_seed(seed).digest;
    EXPECT_EQ(run_seed(seed, &first).digest, untraced) << "seed " << seed;
    run_seed(seed, &second);
    EXPECT_TRUE(first.str() == second.str()) << "seed " << seed;
    EXPECT_NE(first.str().find(" ends: "), std::string::npos) << "seed " << seed;
    EXPECT_NE(std::exchange(last_digest, untraced), untraced);
    traces += first.str();
  }
  // Or the workload has stopped reaching these paths.
  for (const char* event : {"begins: MULTI", "a watched key has changed", "NOSCRIPT"}) {
    EXPECT_NE(traces.find(event), std::string::npos) << event;
  }
}

}  // namespace
}  // namespace slotwise::sim
