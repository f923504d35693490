// Keeps one contender's score, by shard and by the time at which each call was due.
#include "drill/scoreboard.hpp"

#include <algorithm>

namespace slotwise::program::drill {

std::size_t samples_per_second(const schedule& calls) {
  return calls.seconds() <= 120 && calls.calls_per_second() >= 100 * calls.shards() ? 5 : 1;
}

scoreboard::scoreboard(const schedule& calls, const plan& drill)
    : calls_(calls),
      plan_(drill),
      faults_(drill.asked.faults()),
      samples_per_second_(samples_per_second(calls)),
      totals_(blank()) {}

scoreboard::tallies scoreboard::blank() const {
  return {.samples = std::vector<tally>(samples_per_second_ * calls_.shards()),
          .during_fault = std::vector<tally>(calls_.shards()),
          .objectives = std::vector<tally>(plan_.asked.objectives.size())};
}

scoreboard::tallies& scoreboard::open_second(std::uint64_t number) {
  const auto found = open_seconds_.find(number);
  if (found != open_seconds_.end()) return found->second;
  return open_seconds_.emplace(number, blank()).first->second;
}

bool scoreboard::is_covered(std::uint64_t call, const objective& goal) const {
  const std::size_t shard = calls_.shard(call);
  return goal.when.contains(calls_.due(call)) && goal.covers(shard, plan_.is_target[shard]);
}

template <class Count>
void scoreboard::count(tallies& second, std::uint64_t call, Count add) const {
  const std::size_t shard = calls_.shard(call);
  const std::uint64_t rate = calls_.calls_per_second();
  const std::size_t sample = call % rate * samples_per_second_ / rate;
  add(second.samples[(sample * calls_.shards()) + shard]);
  if (faults_.contains(calls_.due(call))) add(second.during_fault[shard]);
  for (std::size_t index = 0; index < second.objectives.size(); ++index) {
    if (is_covered(call, plan_.asked.objectives[index])) add(second.objectives[index]);
  }
}

void scoreboard::record_answer(std::uint64_t call, duration latency) {
  const std::uint64_t number = call / calls_.calls_per_second();
  const std::scoped_lock lock(mutex_);
  if (latency > plan_.asked.load.within || number < closed_seconds_) return;
  count(open_second(number), call, [&](tally& part) { part.add_answer(latency); });
}

void scoreboard::record_failure(std::uint64_t call, std::string_view cause) {
  const auto covers = [&](const objective& goal) { return is_covered(call, goal); };
  if (std::ranges::none_of(plan_.asked.objectives, covers)) return;
  const std::scoped_lock lock(mutex_);
  if (first_failure_.empty()) first_failure_ = cause;
}

void scoreboard::close_second(score& into) {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = closed_seconds_++;
  tallies second = std::move(open_second(number));
  open_seconds_.erase(number);
  into.first_failure = first_failure_;
  // The load must not wait while a whole second's calls are counted.
  lock.unlock();

  const std::uint64_t first = number * calls_.calls_per_second();
  for (std::uint64_t call = first; call < first + calls_.calls_per_second(); ++call) {
    count(second, call, [](tally& part) { part.add_call(); });
  }
  add_samples(second, into);
  add_totals(second, into);
}

void scoreboard::add_samples(const tallies& second, score& into) const {
  std::vector<tally> whole(calls_.shards());
  for (std::size_t index = 0; index < second.samples.size(); ++index) {
    if (index % whole.size() == 0) into.samples.emplace_back();
    into.samples.back().push_back(second.samples[index].read());
    whole[index % whole.size()] += second.samples[index];
  }
  by_shard& shards = into.seconds.emplace_back();
  for (const tally& shard : whole) shards.push_back(shard.read());
}

void scoreboard::add_totals(const tallies& second, score& into) {
  tally target;
  tally healthy;
  into.during_fault.clear();
  for (std::size_t shard = 0; shard < calls_.shards(); ++shard) {
    const tally& total = totals_.during_fault[shard] += second.during_fault[shard];
    into.during_fault.push_back(total.read());
    (plan_.is_target[shard] ? target : healthy) += total;
  }
  into.target = target.read();
  into.healthy = healthy.read();
  into.all = (target += healthy).read();

  into.objectives.clear();
  for (std::size_t index = 0; index < second.objectives.size(); ++index) {
    into.objectives.push_back((totals_.objectives[index] += second.objectives[index]).read());
  }
}

}  // namespace slotwise::program::drill
