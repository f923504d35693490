// Carries out a plan's steps, each node's fault on a thread of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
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

  /// The faults that are not undone yet, for a message: `kill at 10.0.0.1:7000`.
  std::string unfinished() const;

  /// What has happened since the last call.
  std::vector<step_event> take_events();

  /// Has every fault undone, and returns at once.
  void call_off() noexcept { stop_.request_stop(); }

  /// Undoes what is still in force, and adds to `found` what was done and what went wrong.
  void finish(report& found);

private:
  struct task {
    std::size_t step = 0;
    address node;
    fault sickness;
    std::shared_future<std::uint64_t> done;
    duration lost{};  ///< Of its time, in waiting for earlier faults. Read it once it is done.

    bool is_done() const { return done.wait_for(duration::zero()) == std::future_status::ready; }
  };

  struct progress {
    std::optional<clock::time_point> began;
    std::size_t tasks_left = 0;
  };

  std::uint64_t carry_out(task& job, const std::vector<std::shared_future<std::uint64_t>>& before,
                          clock::time_point origin);
  void note_begin(const task& job);
  void note_end(const task& job);
  void undo_all() noexcept;

  const plan& plan_;
  std::stop_source stop_;
  std::vector<task> tasks_;

  std::mutex mutex_;
  std::vector<progress> progress_;  ///< By step.
  std::vector<step_event> events_;  ///< At most two for each step.
};

}  // namespace slotwise::program::drill
