// A few hundred random runs, and that a seed decides everything.
#include <gtest/gtest.h>

#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "sim/random/run.hpp"
#include "support/test_setting.hpp"

namespace slotwise::sim {
namespace {

TEST(random_runs, keep_every_promise) {
  const std::uint64_t seeds = test_setting("SLOTWISE_SIM_SEEDS", 300);
  stats sum;
  std::cout << "seeds:";
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    std::cout << ' ' << seed << std::flush;  // In case it crashes.
    const run_report report = run_seed(seed);
    EXPECT_EQ(report.violation, "") << "to see it again: slotwise-sim replay " << seed;
    for (const auto counter :
         {&stats::moved, &stats::asked, &stats::retries, &stats::retries_denied,
          &stats::rerouted_reads, &stats::hedges_won}) {
      sum.*counter += report.counted.*counter;
    }
  }
  std::cout << '\n';

  // Or the faults have stopped reaching the paths that they are meant for.
  EXPECT_GT(sum.moved, seeds);
  EXPECT_GT(sum.asked, seeds);
  EXPECT_GT(sum.retries, seeds);
  EXPECT_GT(sum.retries_denied, 0);
  EXPECT_GT(sum.rerouted_reads, 0);
  EXPECT_GT(sum.hedges_won, 0);
}

TEST(random_runs, replay_event_for_event) {
  std::uint64_t last_digest = 0;
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    std::ostringstream first;
    std::ostringstream second;
    const std::uint64_t untraced = run_seed(seed).digest;
    EXPECT_EQ(run_seed(seed, &first).digest, untraced) << "seed " << seed;
    run_seed(seed, &second);
    EXPECT_TRUE(first.str() == second.str()) << "seed " << seed;
    EXPECT_NE(first.str().find(" ends: "), std::string::npos) << "seed " << seed;
    EXPECT_NE(std::exchange(last_digest, untraced), untraced);
  }
}

// Any change to the core changes what a seed does, so no one seed is counted on.
TEST(random_runs, reach_transactions_conflicts_and_forgotten_scripts) {
  std::vector<std::string> unseen{"begins: MULTI", "a watched key has changed", "NOSCRIPT"};
  for (std::uint64_t seed = 1; seed <= 200 && !unseen.empty(); ++seed) {
    std::ostringstream trace;
    run_seed(seed, &trace);
    std::erase_if(unseen, [text = trace.str()](const std::string& event) {
      return text.find(event) != std::string::npos;
    });
  }
  EXPECT_EQ(unseen, std::vector<std::string>());
}

}  // namespace
}  // namespace slotwise::sim
