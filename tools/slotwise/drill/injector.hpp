// Carries out a plan's steps, each node's fault on a thread of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <stop_token>
#include <vector>

#include "drill/fault.hpp"
#include "drill/report.hpp"

namespace slotwise::program::drill {

/// Destroying it undoes every fault.
class injector {
public:
  /// Throws, having changed nothing, unless every node can take its fault. All that it is given
  /// must outlive it.
  injector(drilled_cluster& cluster, const plan& drill, const schedule& calls);
  injector(const injector&) = delete;
  injector& operator=(const injector&) = delete;
  ~injector();

  /// What each step of the plan will do.
  std::vector<step_report> describe() const;

  /// Returns at once. A fault waits until its node's earlier ones are undone.
  void start(clock::time_point origin);

  /// Whether a fault did not hold, which ends the others too.
  bool failed() const noexcept { return stop_.stop_requested(); }
  bool finished() const;

  /// Undoes what is still in force, and adds to `found` what was done and what went wrong.
  void finish(report& found);

private:
  struct task {
    std::size_t step = 0;
    address node;
    fault sickness;
    std::shared_future<std::uint64_t> done;
  };

  void undo_all() noexcept;

  const plan& plan_;
  std::stop_source stop_;
  std::vector<task> tasks_;
};

}  // namespace slotwise::program::drill
