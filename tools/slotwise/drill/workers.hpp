// Threads that take a drill's calls in turn and block in each, as a service's workers do.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

#include <slotwise/result.hpp>

#include "drill/schedule.hpp"
#include "drill/scoreboard.hpp"

namespace slotwise::program::drill {

/// While all are busy, calls wait, and that wait counts as latency.
class workers {
public:
  /// Makes a call on behalf of the worker with this number.
  using caller = std::function<result<void>(std::size_t worker, std::uint64_t call)>;

  /// `calls` and `score` must outlive the workers.
  workers(std::size_t count, caller make, const schedule& calls, clock::time_point origin,
          scoreboard& score);
  workers(const workers&) = delete;
  workers& operator=(const workers&) = delete;

  /// Waits for the calls under way, and drops the rest.
  ~workers();

private:
  void work(const std::stop_token& stop, std::size_t worker);

  caller make_;
  const schedule& calls_;
  clock::time_point origin_;
  scoreboard& score_;
  std::atomic<std::uint64_t> next_{0};
  std::vector<std::jthread> threads_;
};

}  // namespace slotwise::program::drill
