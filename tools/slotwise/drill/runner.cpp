// Runs the load and the faults side by side, and keeps the score.
#include "drill/runner.hpp"

#include <algorithm>

#include "drill/output.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

std::optional<double> in_zone_percent(const stats& counters) {
  const std::uint64_t local = counters.traffic_to(locality::local).reads;
  const std::uint64_t placed = local + counters.traffic_to(locality::cross_zone).reads;
  if (placed == 0) return std::nullopt;
  return figures{placed + counters.traffic_to(locality::unknown).reads, local}.percent();
}

/// False if the drill is to end early.
bool carries_on_until(clock::time_point time, const injector& faults, interruption& stop) {
  do {
    if (stop.wait_until(std::min<clock::time_point>(time, clock::now() + 100ms)) || faults.failed())
      return false;
  } while (clock::now() < time);
  return true;
}

}  // namespace

struct runner::contender {
  contender(const schedule& calls, const plan& drill, std::unique_ptr<load> connected)
      : board(calls, drill), caller(std::move(connected)) {}

  scoreboard board;
  std::unique_ptr<load> caller;
};

runner::runner(const schedule& calls, report& found) : calls_(calls), report_(found) {
  report_.length_seconds = calls.seconds();
  report_.samples_per_second = samples_per_second(calls);
}

runner::~runner() = default;

void runner::enter(std::string name, std::unique_ptr<load> caller) {
  contenders_.push_back(std::make_unique<contender>(calls_, report_.drill, std::move(caller)));
  contender_report& entry = report_.contenders.emplace_back();
  entry.name = std::move(name);
  entry.during_fault.resize(calls_.shards());
  entry.objectives.resize(report_.drill.asked.objectives.size());
}

runner::timeline runner::closing_of_seconds(bool narrated) {
  constexpr auto time_to_record = 20ms;
  timeline events;
  for (std::size_t second = 1; second <= calls_.seconds(); ++second) {
    events.emplace(std::chrono::seconds(second) + report_.drill.asked.load.within + time_to_record,
                   [this, narrated] {
                     for (std::size_t i = 0; i < contenders_.size(); ++i) {
                       contenders_[i]->board.close_second(report_.contenders[i]);
                     }
                     if (narrated) print_latest_second(report_);
                   });
  }
  return events;
}

runner::timeline runner::announcements() const {
  timeline events;
  for (std::size_t number = 0; const planned_step& each : report_.drill.steps) {
    events.emplace(each.when.begin,
                   [this, number] { print_step_event(report_, number, "begins"); });
    events.emplace(each.when.end, [this, number] { print_step_event(report_, number, "ends"); });
    ++number;
  }
  return events;
}

void runner::run(injector& faults, interruption& stop, bool narrated) {
  constexpr auto time_to_start_threads = 100ms;
  timeline events;
  if (!contenders_.empty()) {
    events = closing_of_seconds(narrated);
  } else if (narrated) {
    events = announcements();
  }
  events.emplace(report_.drill.asked.faults().end, [] {});

  const auto origin = clock::now() + time_to_start_threads;
  report_.began = std::chrono::system_clock::now() + time_to_start_threads;
  for (const auto& each : contenders_) each->caller->start(calls_, origin, each->board);
  faults.start(origin);
  bool going = true;
  for (auto event = events.begin(); going && event != events.end(); ++event) {
    going = carries_on_until(origin + event->first, faults, stop);
    if (going) event->second();
  }
  while (going && !faults.finished()) going = carries_on_until(clock::now() + 20ms, faults, stop);

  report_.complete = going;
  report_.interrupted = !going && stop.happened();
  faults.finish(report_);
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    if (const auto counters = contenders_[i]->caller->stats()) {
      report_.contenders[i].in_zone_percent = in_zone_percent(counters->read());
    }
  }
}

}  // namespace slotwise::program::drill
