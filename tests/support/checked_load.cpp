// The workers of the chaos tests, and the model that their replies are held against.
#include "support/checked_load.hpp"

#include "support/checks.hpp"

#include <slotwise/local/wait.hpp>

namespace slotwise::test {
namespace {

constexpr std::size_t worker_count = 4;
constexpr std::size_t cells_per_worker = 100;
constexpr std::size_t failures_kept = 10;

}  // namespace

checked_load::checked_load(const options& settings) : workers_(worker_count) {
  for (const client_kind kind : {client_kind::blocking, client_kind::async}) {
    clients_.push_back(test_client::connect(kind, settings).value());
  }
  for (std::size_t n = 0; n < worker_count * cells_per_worker; ++n) {
    workers_[n % worker_count].cells.push_back(
        {.value_key = "value:" + std::to_string(n), .counter_key = "count:" + std::to_string(n)});
  }
  threads_.emplace(worker_count,
                   [this](std::size_t n) { run_round(workers_[n], clients_[n % 2]); });
}

void checked_load::run_round(worker& self, test_client& db) {
  bool clean = true;
  batch<std::int64_t> increments;
  batch<std::optional<std::string>> reads;
  for (const cell& each : self.cells) {
    // Twice, so that a change of order shows.
    increments.add(cmd::incr(each.counter_key)).add(cmd::incr(each.counter_key));
    reads.add(cmd::get(each.value_key));
  }
  auto started = db.start(increments);
  for (int i = 0; i < 10; ++i) {
    cell& target = self.cells[++self.writes % self.cells.size()];
    clean &= write_value(target, target.value_key + '=' + std::to_string(self.writes), db);
    clean &= check_value(target, db.get(target.value_key));
  }
  const auto values = db.exec(reads);
  const auto counts = started.get();
  for (std::size_t i = 0; i < self.cells.size(); ++i) {
    clean &= check_value(self.cells[i], values[i]);
    clean &= check_increment(self.cells[i], counts[2 * i]);
    clean &= check_increment(self.cells[i], counts[2 * i + 1]);
  }
  if (clean) ++self.clean_rounds;
  std::this_thread::sleep_for(std::chrono::milliseconds(2));  // Leaves the servers some CPU.
}

bool checked_load::write_value(cell& target, const std::string& value, test_client& db) {
  const auto stored = db.set(target.value_key, value);
  if (stored) {
    target.last_value = value;
    return true;
  }
  if (stored.error().delivery() == delivery::unknown) target.doubtful_values.insert(value);
  note(stored.error());
  return false;
}

bool checked_load::check_value(const cell& source,
                               const result<std::optional<std::string>>& value) {
  if (!value) {
    note(value.error());
    return false;
  }
  if (!source.doubtful_values.contains(value->value_or(""))) {
    EXPECT_EQ(*value, source.last_value) << source.value_key;
  }
  return true;
}

bool checked_load::check_increment(cell& target, const result<std::int64_t>& count) {
  if (!count) {
    if (count.error().delivery() == delivery::unknown) ++target.doubtful;
    note(count.error());
    return false;
  }
  ++target.acknowledged;
  EXPECT_GE(*count, target.acknowledged) << target.counter_key;
  EXPECT_LE(*count, target.acknowledged + target.doubtful) << target.counter_key;
  return true;
}

void checked_load::note(const error& failure) {
  const std::lock_guard lock(mutex_);
  if (failures_.size() < failures_kept) failures_.insert(failure.message());
}

bool checked_load::runs_cleanly() {
  return std::ranges::all_of(workers_, [](const worker& each) {
    // The round that is under way may have begun before now.
    return local::eventually(
        [&, goal = each.clean_rounds + 2] { return each.clean_rounds >= goal; });
  });
}

void checked_load::stop_and_audit() {
  threads_.reset();
  for (worker& each : workers_) {
    for (cell& counter : each.cells) {
      const auto count = blocking_client().exec(cmd::incr(counter.counter_key));
      ASSERT_TRUE(succeeded(count));
      check_increment(counter, count);
    }
  }
}

std::set<std::string> checked_load::failures() const {
  const std::lock_guard lock(mutex_);
  return failures_;
}

std::uint64_t checked_load::redirects() const {
  std::uint64_t total = 0;
  for (const test_client& db : clients_) total += db.stats().moved + db.stats().asked;
  return total;
}

}  // namespace slotwise::test
