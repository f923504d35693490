// Runs the load and the faults side by side, and keeps the score.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "drill/injector.hpp"
#include "drill/load.hpp"
#include "drill/report.hpp"
#include "interruption.hpp"

namespace slotwise::program::drill {

/// All that it is given must outlive it.
class runner {
public:
  runner(const schedule& calls, report& found);
  runner(const runner&) = delete;
  runner& operator=(const runner&) = delete;
  ~runner();

  /// Without any, the faults run alone.
  void enter(std::string name, std::unique_ptr<load> caller);

  /// Runs to the end, or until `stop` happens or a fault fails. Call it once. With `narrated`, it
  /// prints each second's figures, or without a load each step's start and end.
  void run(injector& faults, interruption& stop, bool narrated);

private:
  struct contender;
  using timeline = std::multimap<duration, std::function<void()>>;

  timeline closing_of_seconds(bool narrated);
  void announce(injector& faults) const;
  bool carries_on_until(clock::time_point time, injector& faults, interruption& stop) const;
  void await_undoing(injector& faults, interruption& stop) const;

  const schedule& calls_;
  report& report_;
  bool announces_steps_ = false;
  std::vector<std::unique_ptr<contender>> contenders_;
};

}  // namespace slotwise::program::drill
