// Keeps one contender's score, by shard and by the time at which each call was due.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "drill/plan.hpp"
#include "drill/schedule.hpp"
#include "drill/tally.hpp"

namespace slotwise::program::drill {

using by_shard = std::vector<figures>;

/// Of the seconds that are closed.
struct score {
  std::vector<by_shard> seconds;
  std::vector<by_shard> samples;  ///< For charts: see `samples_per_second`.

  // The calls that were due from the start of the first step to the end of the last.
  by_shard during_fault;
  figures target;
  figures healthy;
  figures all;

  std::vector<figures> objectives;  ///< The calls that each of the scenario's covers.
  std::string first_failure;        ///< Why the first of those to fail did, or nothing.
};

/// As many as keep a chart light, and its points well founded.
std::size_t samples_per_second(const schedule& calls);

/// For any thread.
class scoreboard {
public:
  /// Both must outlive it.
  scoreboard(const schedule& calls, const plan& drill);

  /// `latency` counts from when the call was due, not from when it was made.
  void record_answer(std::uint64_t call, duration latency);
  void record_failure(std::uint64_t call, std::string_view cause);

  /// Settles the earliest open second, and adds it to `into`, which is the same each time. Those of
  /// its calls that have no answer yet are missed. For one thread.
  void close_second(score& into);

private:
  struct tallies {
    std::vector<tally> samples;  // By sample, and within it by shard.
    std::vector<tally> during_fault;
    std::vector<tally> objectives;
  };

  tallies blank() const;
  tallies& open_second(std::uint64_t number);
  bool is_covered(std::uint64_t call, const objective& goal) const;
  template <class Count>
  void count(tallies& second, std::uint64_t call, Count add) const;
  void add_samples(const tallies& second, score& into) const;
  void add_totals(const tallies& second, score& into);

  const schedule& calls_;
  const plan& plan_;
  window faults_;
  std::size_t samples_per_second_;
  tallies totals_;

  std::mutex mutex_;
  std::uint64_t closed_seconds_ = 0;
  std::map<std::uint64_t, tallies> open_seconds_;
  std::string first_failure_;
};

}  // namespace slotwise::program::drill
