// The real engine on a simulated disk, with all its workers on one thread and a virtual clock.
#include "server/storage/running_store.hpp"

#include <algorithm>
#include <array>

namespace slotwise::test {

using storage::outcome;

std::string_view name_of(outcome result) {
  constexpr std::array<std::string_view, 6> names = {"done",      "again",      "full",
                                                     "too_large", "unreadable", "read_only"};
  return names.at(static_cast<std::size_t>(result));
}

running_store::running_store(simulated_disk& disk, const storage::store_options& options,
                             storage::unix_ms& clock)
    : disk_(disk),
      clock_(clock),
      store_(std::make_unique<storage::store>(*disk.make_queue(), options)) {
  for (std::size_t number = 0; number < store_->workers(); ++number) {
    queues_.push_back(disk.make_queue());
    partitions_.push_back(
        std::make_unique<storage::partition>(*store_, number, *queues_.back(), [] {}));
  }
}

storage::partition_stats running_store::stats() const {
  storage::partition_stats sum;
  for (const auto& each : partitions_) sum += each->stats();
  return sum;
}

void running_store::turn(std::optional<std::size_t> stalled) {
  const std::chrono::milliseconds elapsed(turns_++);
  const bool ticks = (elapsed % storage::partition::tick_interval).count() == 0;
  const auto now = std::chrono::steady_clock::time_point(std::chrono::hours(1)) + elapsed;
  ++clock_;
  for (std::size_t number = 0; number < workers(); ++number) {
    if (number == stalled) continue;
    if (ticks) partitions_[number]->tick(now, clock_);
    partitions_[number]->poll();
    if (after_poll) after_poll(number);
  }
}

void running_store::turns(std::uint64_t count) {
  while (count-- > 0) turn();
}

void running_store::turn_until(std::string_view what, const std::function<bool()>& reached) {
  for (std::uint64_t waited = 0; !reached(); ++waited) {
    if (waited == patience_turns) throw broken_promise("stuck waiting for " + std::string(what));
    turn();
  }
}

void running_store::load() {
  turn_until("loading", [&] { return store_->loaded() || store_->failure(); });
  if (!store_->loaded()) throw storage::store_error(store_->failure().value());
}

void running_store::shut_down() {
  for (const auto& each : partitions_) each->stop();
  turn_until("the workers to stop", [&] {
    return std::ranges::all_of(partitions_, [](const auto& each) { return each->stopped(); });
  });
  if (const auto failure = store_->failure()) throw storage::store_error(*failure);
  store_->close(*disk_.make_queue());
}

outcome running_store::attempt(caller& from, hash_slot slot, const command& body) {
  if (!from.may_run) return outcome::again;
  storage::transaction changes(owner(slot), slot, from.loaded, clock_);
  body(changes);
  const outcome result = changes.commit();
  from.may_run = result != outcome::again;
  return result;
}

outcome running_store::insist(caller& from, std::string_view what,
                              const std::function<outcome()>& call) {
  outcome result = outcome::again;
  turn_until(what, [&] {
    if (!from.may_run) return false;
    result = call();
    from.may_run = result != outcome::again;
    return from.may_run;
  });
  from.loaded.clear();
  return result;
}

outcome running_store::finish(caller& from, hash_slot slot, const command& body) {
  return insist(from, "a command", [&] { return attempt(from, slot, body); });
}

outcome running_store::run(hash_slot slot, const command& body) {
  caller from(owner(slot));
  return finish(from, slot, body);
}

outcome running_store::run_on(storage::partition& data, std::string_view what,
                              const std::function<outcome(storage::working_set&)>& call) {
  caller from(data);
  return insist(from, what, [&] { return call(from.loaded); });
}

outcome running_store::flush(std::size_t number) {
  storage::partition& data = worker(number);
  return run_on(data, "a flush", [&](auto& loaded) { return data.flush(loaded); });
}

outcome running_store::sync() {
  for (const auto& each : partitions_) {
    const storage::frame_number last = each->last_frame();
    const outcome result =
        run_on(*each, "a sync", [&](auto& loaded) { return each->make_durable(last, loaded); });
    if (result != outcome::done) return result;
  }
  return outcome::done;
}

}  // namespace slotwise::test
