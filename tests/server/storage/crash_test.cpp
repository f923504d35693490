// The crash simulation. SLOTWISE_CRASH_SEEDS is how many seeds to run, from SLOTWISE_CRASH_FIRST.
#include <gtest/gtest.h>

#include <iostream>
#include <sstream>

#include "server/storage/crash_run.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

TEST(crashes, lose_nothing_durable_and_show_nothing_partial) {
  constexpr std::uint64_t usual_seeds = 100;
  const std::uint64_t first = test_setting("SLOTWISE_CRASH_FIRST", 1);
  const std::uint64_t seeds = test_setting("SLOTWISE_CRASH_SEEDS", usual_seeds);
  crash_counts sum;
  std::cout << "seeds:";
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    std::cout << ' ' << seed << std::flush;  // In case it crashes.
    std::ostringstream trace;
    try {
      run_crashes(seed, sum, seeds == 1 ? std::cerr : trace);
    } catch (const std::exception& failure) {
      ADD_FAILURE() << "seed " << seed << ": " << failure.what() << '\n'
                    << trace.str() << "to see it again: SLOTWISE_CRASH_FIRST=" << seed
                    << " SLOTWISE_CRASH_SEEDS=1";
    }
  }
  std::cout << '\n';

  for (const auto& [name, count] : {std::pair{"power cuts", sum.power_cuts},
                                    {"kills", sum.kills},
                                    {"crashes in recovery", sum.crashes_in_recovery},
                                    {"crashes when full", sum.crashes_when_full},
                                    {"device failures", sum.device_failures},
                                    {"torn writes", sum.torn_writes},
                                    {"lost writes", sum.lost_writes},
                                    {"commits", sum.clients.commits},
                                    {"lost commits", sum.lost_commits},
                                    {"durable replies", sum.clients.durable_replies},
                                    {"refused as full", sum.clients.refused_as_full},
                                    {"flushes", sum.clients.flushes},
                                    {"scans", sum.clients.scans},
                                    {"cleaned segments", sum.cleaned_segments},
                                    {"evicted keys", sum.evicted_keys},
                                    {"expired keys", sum.expired_keys}}) {
    std::cout << name << ": " << count << '\n';
    EXPECT_TRUE(count > 0 || seeds < usual_seeds) << "the simulation no longer reaches " << name;
  }
}

TEST(crashes, replay_from_their_seed) {
  const auto story = [](std::uint64_t seed) {
    crash_counts counts;
    std::ostringstream trace;
    run_crashes(seed, counts, trace);
    return trace.str();
  };
  const std::string first = story(1);
  EXPECT_EQ(story(1), first);
  EXPECT_NE(story(2), first);
}

}  // namespace
}  // namespace slotwise::test
