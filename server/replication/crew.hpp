// All workers, as the replication thread sees them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "server/replication/slot_mask.hpp"
#include "server/replication/station.hpp"

namespace slotwise::replication {

/// Never waits. Each worker begins things in the order in which they were asked for.
class crew {
public:
  crew(std::size_t workers, host& server, backlog& stream, event_loop& events);

  /// On the worker's thread, before anything else.
  station& attach(std::size_t worker, storage::partition& data);

  std::size_t size() const noexcept { return stations_.size(); }
  lane_id new_lane() noexcept { return lane_id{++lanes_}; }

  ticket run(std::size_t worker, lane_id in, station::job work);

  /// Each worker gets a copy of `work`.
  ticket run_everywhere(lane_id in, const station::job& work);

  /// Waits for no lane, and cannot be cancelled.
  ticket visit(const std::function<void(station&)>& look);

  /// When it is done, every worker has seen the gate and all that was asked for before.
  ticket fence();

  ticket make_durable();
  ticket void_slots(lane_id in, const slot_mask& slots);

  /// Has them ask `backed_up` again.
  void nudge();

  void set_feed(bool feeding);
  void limit_expiry(std::optional<storage::unix_ms> floor);
  void adopt_floor(storage::unix_ms floor);  ///< A leader's: both the limit and the least floor.
  void keep_from_eviction(const slot_mask& slots);

  /// Rises when FLUSHALL deletes something, while there is a feed.
  std::uint64_t flushes() const noexcept;

private:
  void tell(const std::function<void(station&)>& what);

  host& server_;
  backlog& stream_;
  event_loop& events_;
  std::vector<std::unique_ptr<station>> stations_;
  std::uint64_t lanes_ = 0;
};

/// For a job that failed on this node: `its store is full`.
std::string_view trouble_of(storage::outcome failure) noexcept;

}  // namespace slotwise::replication
