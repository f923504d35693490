// Replication's post on one worker's thread: feeds the backlog, and runs jobs on the partition.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "server/replication/backlog.hpp"
#include "server/replication/event_loop.hpp"
#include "server/replication/host.hpp"
#include "server/replication/ticket.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::replication {

/// Jobs in one lane run in order. Lanes overlap their waits.
enum class lane_id : std::uint64_t {};

/// Belongs to the worker's thread, unless it says otherwise.
class station final : public storage::change_feed {
public:
  /// Run anew for as long as it gives `again`. It should take a millisecond or so.
  using job = std::function<storage::outcome(station&, storage::working_set&)>;

  station(std::size_t worker, storage::partition& data, host& server, backlog& stream,
          event_loop& events);

  std::size_t worker() const noexcept { return worker_; }
  storage::partition& data() const noexcept { return data_; }

  void run(lane_id in, job work, std::shared_ptr<ticket::stub> outcome);

  /// Drops all jobs. Call it before the partition ends.
  void clear() noexcept { lanes_.clear(); }

  /// A flush that `flushes` does not count.
  storage::outcome void_slots(storage::working_set& loaded, slot_range slots);

  /// How many of commands' flushes it has fed. For any thread.
  std::uint64_t flushes() const noexcept { return flushes_; }

  void append(std::optional<hash_slot> slot, std::string_view change) override;
  bool backed_up() noexcept override { return stream_.backed_up(); }

private:
  struct lane final : storage::waiter {
    lane(station& owner, lane_id name) : home(owner), id(name), loaded(owner.data_, *this) {}
    void resume() override { home.attempt(id); }

    station& home;
    lane_id id;
    storage::working_set loaded;
    std::deque<std::pair<job, std::shared_ptr<ticket::stub>>> jobs;
  };

  void attempt(lane_id in);

  const std::size_t worker_;
  storage::partition& data_;
  host& server_;
  backlog& stream_;
  event_loop& events_;
  std::map<lane_id, lane> lanes_;  // Those that have jobs.
  bool voiding_ = false;
  std::atomic<std::uint64_t> flushes_{0};
};

}  // namespace slotwise::replication
