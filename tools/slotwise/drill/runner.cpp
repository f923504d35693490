// Runs the load and the faults side by side, and keeps the score.
#include "drill/runner.hpp"

#include <algorithm>
#include <system_error>
#include <thread>

#include "drill/output.hpp"
#include "terminal.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

std::optional<double> in_zone_percent(const stats& counters) {
  const std::uint64_t local = counters.traffic_to(locality::local).reads;
  const std::uint64_t placed = local + counters.traffic_to(locality::cross_zone).reads;
  if (placed == 0) return std::nullopt;
  return figures{placed + counters.traffic_to(locality::unknown).reads, local}.percent();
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

void runner::announce(injector& faults) const {
  if (!announces_steps_) return;
  for (const step_event& event : faults.take_events()) print_step_event(report_, event);
}

/// False if the drill is to end early.
bool runner::carries_on_until(clock::time_point time, injector& faults, interruption& stop) const {
  do {
    if (stop.wait_until(std::min<clock::time_point>(time, clock::now() + 100ms)) ||
        faults.failed()) {
      return false;
    }
    announce(faults);
  } while (clock::now() < time);
  return true;
}

/// No signal cuts this short, but each gets an answer, as does a long wait.
void runner::await_undoing(injector& faults, interruption& stop) const {
  faults.call_off();
  auto speak_at = clock::now() + 1s;
  while (!faults.finished()) {
    std::this_thread::sleep_for(20ms);
    if (!stop.happened_anew() && clock::now() < speak_at) continue;
    speak_at = clock::time_point::max();
    if (const std::string left = faults.unfinished(); !left.empty()) {
      print_notice("undoing " + left + ", which cannot be cut short");
    }
  }
  try {
    announce(faults);
  } catch (const std::system_error&) {
    // The terminal has gone, which is ignored: the clean-up must go on.
  }
}

void runner::run(injector& faults, interruption& stop, bool narrated) {
  constexpr auto time_to_start_threads = 100ms;
  announces_steps_ = narrated && contenders_.empty();
  timeline events = contenders_.empty() ? timeline() : closing_of_seconds(narrated);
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
  await_undoing(faults, stop);
  faults.finish(report_);
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    if (const auto counters = contenders_[i]->caller->stats()) {
      report_.contenders[i].in_zone_percent = in_zone_percent(counters->read());
    }
  }
}

}  // namespace slotwise::program::drill
