// All that a node decides about its cluster, as one state machine: events in, actions out.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/control/actions.hpp"
#include "server/control/cluster_state.hpp"

namespace slotwise::control {

/// It has no I/O, clock or thread. Tell it what has happened, then call `step` and do what that
/// says. Every request gets exactly one answer, so the driver must time them out; the member paces
/// its own retries. All times are of the monotonic clock that replication::status uses.
class member {
public:
  /// `self` has an id and an address that others can dial. `run` is random, and not `none`.
  member(node_info self, run_id run);
  ~member();

  /// Answers `load`. Nothing: it failed.
  void on_snapshot(const std::optional<etcd::snapshot>& all);
  void on_changes(const etcd::changes& news);
  /// The watch cannot be resumed from `state().revision()`, as when that has been compacted. One
  /// that merely broke, or whose endpoint has stopped answering, is for the driver to resume.
  void on_watch_lost();

  /// Answers `grant`. `none`: it failed.
  void on_granted(etcd::lease_id lease);
  /// Answers `keep_alive`. Both are timed from the step that asked, which is before any sending.
  void on_kept_alive(keep_alive_result result);

  void on_outcome(transaction_id id, const etcd::outcome& outcome);

  /// Begins a clean shutdown: a primary hands over if it can, and the lease is revoked. One that
  /// did hand over stays a little longer, to redirect clients. Keep serving and stepping until
  /// `finished`, which takes at most `stop_limit`.
  void stop();
  static constexpr milliseconds stop_limit{2000};

  /// Call it after each batch of events, when the status has changed in more than its offsets and
  /// times, and at `wake_at`. `status` was taken just before `now`.
  actions step(const replication::status& status, time_point now);

  const cluster_state& state() const noexcept;
  bool is_controller() const noexcept;
  bool holds_lease(time_point now) const noexcept;

private:
  struct parts;
  std::unique_ptr<parts> parts_;
};

}  // namespace slotwise::control
