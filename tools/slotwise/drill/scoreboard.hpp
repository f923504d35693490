// Keeps one contender's score, by shard and by the second in which each call was due.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "drill/schedule.hpp"
#include "drill/tally.hpp"

namespace slotwise::program::drill {

/// The calls that were due in some window.
struct window_score {
  figures target;   ///< Those for the shard with the fault.
  figures healthy;  ///< Those for all other shards.
  figures all;
};

/// For any thread.
class scoreboard {
public:
  /// `calls` must outlive it.
  scoreboard(const schedule& calls, const settings& wanted);

  /// `latency` counts from when the call was due, not from when it was made.
  void record_answer(std::uint64_t call, duration latency);
  void record_failure(std::uint64_t call, std::string_view cause);

  /// Settles the earliest open second, and gives each shard's figures for it. Those of its calls
  /// that have no answer yet are missed.
  std::vector<figures> close_second();

  /// These cover the seconds that are closed.
  window_score during_fault() const;
  window_score after_first_second() const;

  /// Why the first call to fail on a healthy shard did, or nothing.
  std::string first_healthy_failure() const;

private:
  struct window_tally {
    window when;
    tally target;
    tally healthy;

    window_score read() const;
  };

  struct second_tally {
    std::vector<tally> shards;
    window_tally during_fault;
    window_tally after_first_second;
  };

  second_tally empty_second() const;
  template <class Count>
  void count(second_tally& second, std::uint64_t call, Count add) const;
  second_tally& open_second(std::uint64_t number);

  const schedule& calls_;
  std::size_t target_;
  duration within_;

  mutable std::mutex mutex_;
  std::uint64_t closed_seconds_ = 0;
  std::map<std::uint64_t, second_tally> open_seconds_;
  second_tally totals_;
  std::string first_healthy_failure_;
};

}  // namespace slotwise::program::drill
