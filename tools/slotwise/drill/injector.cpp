// Arms the faults of a plan, and runs each at its time.
#include "drill/injector.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/rest.hpp"

namespace slotwise::program::drill {

injector::injector(drilled_cluster& cluster, const plan& drill, const schedule& calls)
    : plan_(drill), progress_(drill.steps.size()) {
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
    progress_[number++].tasks_left = wanted.nodes.size();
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
    each.done = std::async(std::launch::async, [this, &each, before, origin] {
      try {
        const std::uint64_t count = carry_out(each, before, origin);
        note_end(each);
        return count;
      } catch (...) {
        stop_.request_stop();
        throw;
      }
    });
  }
}

std::uint64_t injector::carry_out(task& job,
                                  const std::vector<std::shared_future<std::uint64_t>>& before,
                                  clock::time_point origin) {
  const std::stop_token stop = stop_.get_token();
  const window when = plan_.steps[job.step].when;
  for (const auto& earlier : before) earlier.wait();
  if (!before.empty() && !stop.stop_requested()) {
    job.lost = std::clamp<duration>(clock::now() - (origin + when.begin), {}, when.length());
  }
  if (job.lost == when.length() || !rest_until(stop, origin + when.begin)) return 0;
  note_begin(job);
  return job.sickness.hold(stop, origin + when.end);
}

void injector::note_begin(const task& job) {
  const std::scoped_lock lock(mutex_);
  if (progress_[job.step].began) return;
  progress_[job.step].began = clock::now();
  events_.push_back({job.step, true, std::chrono::system_clock::now(),
                     plan_.steps[job.step].when.length() - job.lost});
}

void injector::note_end(const task& job) {
  const std::scoped_lock lock(mutex_);
  progress& its = progress_[job.step];
  --its.tasks_left;
  if (its.tasks_left != 0 || !its.began) return;
  events_.push_back({job.step, false, std::chrono::system_clock::now(), clock::now() - *its.began});
}

std::vector<step_event> injector::take_events() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(events_, {});
}

bool injector::finished() const { return std::ranges::all_of(tasks_, &task::is_done); }

std::string injector::unfinished() const {
  std::string names;
  for (const task& each : tasks_) {
    if (each.is_done()) continue;
    names += fmt::format("{}{} at {}", names.empty() ? "" : ", ", plan_.steps[each.step].fault,
                         each.node.to_string());
  }
  return names;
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
    const planned_step& wanted = plan_.steps[each.step];
    if (each.lost <= wanted.when.length() / 4) continue;
    found.problems.push_back(fmt::format(
        "the fault {} at {} lost {} of its {}, since the one before it was not undone yet: leave "
        "more room between the steps",
        wanted.fault, each.node.to_string(),
        format_duration(std::chrono::round<std::chrono::milliseconds>(each.lost)),
        format_duration(wanted.when.length())));
  }
}

}  // namespace slotwise::program::drill
