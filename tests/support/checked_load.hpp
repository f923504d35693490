// Load on both clients that knows which replies are possible, and fails the test on any other.
#pragma once

#include "support/repeating.hpp"
#include "support/test_client.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace slotwise::test {

/// Each worker has values and counters of its own in every shard. It writes values that were never
/// written before, reads them back, and increments the counters, singly and in batches.
class checked_load {
public:
  explicit checked_load(const options& settings);

  /// Waits until every worker has gone through its keys without a failure, from now on.
  [[nodiscard]] bool runs_cleanly();

  /// Stops, and checks that each counter lies between its acknowledged increments and those plus
  /// the ones whose fate is unknown.
  void stop_and_audit();

  /// The messages of the calls that failed so far; only the first few distinct ones are kept.
  std::set<std::string> failures() const;

  /// How many redirects the two clients have followed.
  std::uint64_t redirects() const;

  test_client& blocking_client() { return clients_.front(); }

private:
  struct cell {
    std::string value_key;
    std::string counter_key;
    std::optional<std::string> last_value;  // The last that was acknowledged.
    std::set<std::string> doubtful_values;  // These may take effect at any time.
    std::int64_t acknowledged = 0;
    std::int64_t doubtful = 0;
  };

  struct worker {
    std::vector<cell> cells;
    std::uint64_t writes = 0;
    std::atomic<std::uint64_t> clean_rounds = 0;
  };

  void run_round(worker& self, test_client& db);
  bool write_value(cell& target, const std::string& value, test_client& db);
  bool check_value(const cell& source, const result<std::optional<std::string>>& value);
  bool check_increment(cell& target, const result<std::int64_t>& count);
  void note(const error& failure);

  std::vector<test_client> clients_;
  std::vector<worker> workers_;
  mutable std::mutex mutex_;
  std::set<std::string> failures_;
  std::optional<repeating> threads_;
};

}  // namespace slotwise::test
