// Keeps one contender's score, by shard and by the second in which each call was due.
#include "drill/scoreboard.hpp"

namespace slotwise::program::drill {

window_score scoreboard::window_tally::read() const {
  tally all = target;
  all += healthy;
  return {target.read(), healthy.read(), all.read()};
}

scoreboard::scoreboard(const schedule& calls, const settings& wanted)
    : calls_(calls), target_(wanted.shard), within_(wanted.within), totals_(empty_second()) {}

scoreboard::second_tally scoreboard::empty_second() const {
  const window fault = calls_.fault();
  return {.shards = std::vector<tally>(calls_.shards()),
          .during_fault = {fault},
          .after_first_second = {{fault.begin + std::chrono::seconds(1), fault.end}}};
}

scoreboard::second_tally& scoreboard::open_second(std::uint64_t number) {
  const auto found = open_seconds_.find(number);
  if (found != open_seconds_.end()) return found->second;
  return open_seconds_.emplace(number, empty_second()).first->second;
}

template <class Count>
void scoreboard::count(second_tally& second, std::uint64_t call, Count add) const {
  const std::size_t shard = calls_.shard(call);
  add(second.shards[shard]);
  for (window_tally* const part : {&second.during_fault, &second.after_first_second}) {
    if (part->when.contains(calls_.due(call))) add(shard == target_ ? part->target : part->healthy);
  }
}

void scoreboard::record_answer(std::uint64_t call, duration latency) {
  const std::uint64_t number = call / calls_.calls_per_second();
  const std::scoped_lock lock(mutex_);
  if (latency > within_ || number < closed_seconds_) return;
  count(open_second(number), call, [&](tally& part) { part.add_answer(latency); });
}

void scoreboard::record_failure(std::uint64_t call, std::string_view cause) {
  if (calls_.shard(call) == target_) return;
  const std::scoped_lock lock(mutex_);
  if (first_healthy_failure_.empty()) first_healthy_failure_ = cause;
}

std::vector<figures> scoreboard::close_second() {
  std::unique_lock lock(mutex_);
  const std::uint64_t number = closed_seconds_++;
  second_tally second = std::move(open_second(number));
  open_seconds_.erase(number);
  // The load must not wait while a whole second's calls are counted.
  lock.unlock();

  const std::uint64_t first = number * calls_.calls_per_second();
  for (std::uint64_t call = first; call < first + calls_.calls_per_second(); ++call) {
    count(second, call, [](tally& part) { part.add_call(); });
  }
  std::vector<figures> shards;
  shards.reserve(second.shards.size());
  for (const tally& shard : second.shards) shards.push_back(shard.read());

  lock.lock();
  for (const auto part : {&second_tally::during_fault, &second_tally::after_first_second}) {
    (totals_.*part).target += (second.*part).target;
    (totals_.*part).healthy += (second.*part).healthy;
  }
  return shards;
}

window_score scoreboard::during_fault() const {
  const std::scoped_lock lock(mutex_);
  return totals_.during_fault.read();
}

window_score scoreboard::after_first_second() const {
  const std::scoped_lock lock(mutex_);
  return totals_.after_first_second.read();
}

std::string scoreboard::first_healthy_failure() const {
  const std::scoped_lock lock(mutex_);
  return first_healthy_failure_;
}

}  // namespace slotwise::program::drill
