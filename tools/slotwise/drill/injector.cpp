// Arms the faults of a plan, and runs each at its time.
#include "drill/injector.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "drill/rest.hpp"

namespace slotwise::program::drill {

injector::injector(drilled_cluster& cluster, const plan& drill, const schedule& calls)
    : plan_(drill) {
  for (std::size_t number = 0; const planned_step& wanted : drill.steps) {
    try {
      for (const address& node : wanted.nodes) {
        tasks_.push_back(
            {number, node, find_fault(wanted.fault)->make({cluster, drill, calls, wanted, node})});
      }
    } catch (const std::runtime_error& refusal) {
      if (wanted.place.empty()) throw;
      throw std::runtime_error(wanted.place + refusal.what());
    }
    ++number;
  }
}

injector::~injector() { undo_all(); }

std::vector<step_report> injector::describe() const {
  std::vector<step_report> steps(plan_.steps.size());
  for (const task& each : tasks_) steps[each.step].effect = each.sickness.effect;
  return steps;
}

void injector::start(clock::time_point origin) {
  for (task& each : tasks_) {
    const planned_step& wanted = plan_.steps[each.step];
    std::vector<std::shared_future<std::uint64_t>> before;
    for (const task& other : tasks_) {
      if (other.step >= each.step) break;
      const planned_step& earlier = plan_.steps[other.step];
      const auto shared = [&](const address& node) { return earlier.involves(node); };
      if (std::ranges::any_of(wanted.involved, shared)) before.push_back(other.done);
    }
    each.done = std::async(std::launch::async, [this, &each, before, origin, when = wanted.when] {
      const std::stop_token stop = stop_.get_token();
      for (const auto& earlier : before) earlier.wait();
      try {
        return rest_until(stop, origin + when.begin) ? each.sickness.hold(stop, origin + when.end)
                                                     : std::uint64_t{0};
      } catch (...) {
        stop_.request_stop();
        throw;
      }
    });
  }
}

bool injector::finished() const {
  return std::ranges::all_of(tasks_, [](const task& each) {
    return each.done.wait_for(duration::zero()) == std::future_status::ready;
  });
}

void injector::undo_all() noexcept {
  stop_.request_stop();
  for (const task& each : tasks_) {
    if (each.done.valid()) each.done.wait();
  }
}

void injector::finish(report& found) {
  undo_all();
  for (const task& each : tasks_) {
    try {
      found.steps[each.step].count += each.done.get();
    } catch (const std::exception& failure) {
      found.problems.push_back(fmt::format("the fault {} at {}: {}", plan_.steps[each.step].fault,
                                           each.node.to_string(), failure.what()));
    }
  }
}

}  // namespace slotwise::program::drill
