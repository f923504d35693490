// Runs the load and the fault side by side, and keeps the score.
#pragma once

#include <functional>

#include <slotwise/options.hpp>
#include <slotwise/stats.hpp>

#include "drill/fault.hpp"
#include "drill/report.hpp"
#include "interruption.hpp"

namespace slotwise::program::drill {

/// Connects when it is made, or throws. All that it is given must outlive it.
class runner {
public:
  runner(const settings& wanted, options connection, const topology& map, const schedule& calls,
         std::unique_ptr<fault> sickness);
  runner(const runner&) = delete;
  runner& operator=(const runner&) = delete;
  ~runner();

  const report& so_far() const noexcept { return report_; }

  /// The counters of the slotwise client that makes the calls.
  stats_source stats() const;

  /// Runs to the end of the schedule, or until `stop` happens. Call it once.
  report run(interruption& stop, const std::function<void(const report&)>& each_second);

private:
  struct contender;

  void close_second();
  void add_totals();

  const schedule& calls_;
  report report_;
  std::vector<std::unique_ptr<contender>> contenders_;
  std::unique_ptr<fault> fault_;  // Undone first, so that no load has to wait for its timeouts.
};

}  // namespace slotwise::program::drill
