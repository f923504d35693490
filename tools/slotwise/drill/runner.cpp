// Runs the load and the fault side by side, and keeps the score.
#include "drill/runner.hpp"

#include <map>

#include "drill/load.hpp"

namespace slotwise::program::drill {
namespace {

std::optional<double> in_zone_percent(const stats& counters) {
  const std::uint64_t local = counters.traffic_to(locality::local).reads;
  const std::uint64_t placed = local + counters.traffic_to(locality::cross_zone).reads;
  if (placed == 0) return std::nullopt;
  return figures{placed + counters.traffic_to(locality::unknown).reads, local}.percent();
}

}  // namespace

struct runner::contender {
  contender(const schedule& calls, const settings& wanted, std::unique_ptr<load> connected)
      : score(calls, wanted), caller(std::move(connected)) {}

  scoreboard score;
  std::unique_ptr<load> caller;
};

runner::runner(const settings& wanted, options connection, const topology& map,
               const schedule& calls, std::unique_ptr<fault> sickness)
    : calls_(calls),
      report_{.wanted = wanted, .effect = sickness->effect(), .fault = calls.fault()},
      fault_(std::move(sickness)) {
  for (const shard& each : map.shards()) report_.primaries.push_back(each.primary.endpoint);

  const auto enter = [&](std::string name, std::unique_ptr<load> caller) {
    report_.contenders.push_back({.name = std::move(name)});
    contenders_.push_back(std::make_unique<contender>(calls, wanted, std::move(caller)));
  };
  fault_->intercept(connection);
  enter("slotwise", wanted.threads == 0 ? make_async_load(connection)
                                        : make_blocking_load(connection, wanted.threads));
  if (wanted.compare) enter("shared pool of five", make_shared_pool_load(connection, map));
}

runner::~runner() = default;

stats_source runner::stats() const { return contenders_.front()->caller->stats().value(); }

report runner::run(interruption& stop, const std::function<void(const report&)>& each_second) {
  using namespace std::chrono_literals;
  constexpr auto time_to_start_threads = 100ms;
  constexpr auto time_to_record = 20ms;
  const auto origin = clock::now() + time_to_start_threads;

  std::multimap<duration, std::function<void()>> steps;
  steps.emplace(calls_.fault().begin, [&] { fault_->begin(origin + calls_.fault().end); });
  steps.emplace(calls_.fault().end, [&] { fault_->end(); });
  for (std::size_t second = 1; second <= calls_.seconds(); ++second) {
    steps.emplace(std::chrono::seconds(second) + report_.wanted.within + time_to_record, [&] {
      close_second();
      each_second(report_);
    });
  }

  for (const auto& each : contenders_) each->caller->start(calls_, origin, each->score);
  for (const auto& [time, step] : steps) {
    report_.interrupted = stop.wait_until(origin + time);
    if (report_.interrupted) break;
    step();
  }
  fault_->end();
  add_totals();
  return report_;
}

void runner::close_second() {
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    report_.contenders[i].seconds.push_back(contenders_[i]->score.close_second());
  }
}

void runner::add_totals() {
  for (std::size_t i = 0; i < contenders_.size(); ++i) {
    const scoreboard& score = contenders_[i]->score;
    contender_report& totals = report_.contenders[i];
    totals.during_fault = score.during_fault();
    totals.after_first_second = score.after_first_second();
    totals.first_healthy_failure = score.first_healthy_failure();
    if (const auto counters = contenders_[i]->caller->stats()) {
      totals.in_zone_percent = in_zone_percent(counters->read());
    }
  }
}

}  // namespace slotwise::program::drill
