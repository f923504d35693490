// The real engine on a simulated disk, with all its workers on one thread and a virtual clock.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "server/storage/partition.hpp"
#include "server/storage/simulated_disk.hpp"
#include "server/storage/store.hpp"

namespace slotwise::test {

/// The engine has not done what it promises.
class broken_promise : public std::logic_error {
public:
  using std::logic_error::logic_error;
};

std::string_view name_of(storage::outcome result);

/// A command's place in a partition. Destroy it before the store.
struct caller final : storage::waiter {
  explicit caller(storage::partition& owner) : loaded(owner, *this) {}
  void resume() override { may_run = true; }

  bool may_run = true;  ///< False from an `again` until it is resumed.
  storage::working_set loaded;
};

/// Destroying it is `kill -9`.
class running_store {
public:
  using command = std::function<void(storage::transaction&)>;

  /// A turn is a millisecond, so whatever takes this many is stuck.
  static constexpr std::uint64_t patience_turns = 60'000;

  /// Opens the store and starts loading. `clock` goes on from one run to the next.
  running_store(simulated_disk& disk, const storage::store_options& options,
                storage::unix_ms& clock);

  storage::store& whole() noexcept { return *store_; }
  storage::partition& worker(std::size_t number) { return *partitions_.at(number); }
  storage::partition& owner(hash_slot slot) { return worker(worker_of(slot)); }
  std::size_t workers() const noexcept { return partitions_.size(); }
  std::size_t worker_of(hash_slot slot) const { return storage::worker_of(slot, workers()); }
  storage::partition_stats stats() const;

  /// Moves the clock and polls each worker, but for `stalled`.
  void turn(std::optional<std::size_t> stalled = std::nullopt);
  void turns(std::uint64_t count);
  /// Throws `broken_promise`, naming `what`, if it is stuck.
  void turn_until(std::string_view what, const std::function<bool()>& reached);

  /// Throws `store_error` if loading fails.
  void load();
  /// As on SIGTERM. Throws `store_error`.
  void shut_down();

  /// One attempt, if `from` may run, and otherwise `again`.
  storage::outcome attempt(caller& from, hash_slot slot, const command& body);
  /// Turns until the outcome is something other than `again`.
  storage::outcome finish(caller& from, hash_slot slot, const command& body);
  storage::outcome run(hash_slot slot, const command& body);
  /// The same for a call on a partition that is no transaction. `what` names it if it is stuck.
  storage::outcome run_on(storage::partition& data, std::string_view what,
                          const std::function<storage::outcome(storage::working_set&)>& call);
  storage::outcome flush(std::size_t number);
  /// Makes every frame so far durable.
  storage::outcome sync();

  /// Called after each poll of a worker.
  std::function<void(std::size_t worker)> after_poll;

private:
  storage::outcome insist(caller& from, std::string_view what,
                          const std::function<storage::outcome()>& call);

  simulated_disk& disk_;
  storage::unix_ms& clock_;
  std::uint64_t turns_ = 0;
  std::unique_ptr<storage::store> store_;
  std::vector<std::unique_ptr<storage::partition>> partitions_;
  std::vector<std::unique_ptr<disk::queue>> queues_;
};

}  // namespace slotwise::test
