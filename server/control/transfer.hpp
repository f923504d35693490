// A primary's part in giving something away: its shard to a replica, or slots to another shard.
#pragma once

#include <optional>
#include <string>

#include "server/control/turn.hpp"

namespace slotwise::control {

/// For one term.
///
/// The primary pauses, waits for the other side to have everything, and commits the change itself:
/// so the pause holds one round trip to etcd, and does not depend on the controller. Nobody else
/// commits it, so the primary may resume whenever no commit of its own can still land. Each is
/// conditional on the shard's revision, and is therefore settled once that has changed.
class transfer {
public:
  struct situation {
    const std::string& shard_id;
    const stored<shard_record>& shard;
    const replication::status& status;
    bool obeyed;  ///< The orders of the last step are in effect.
    bool leased;  ///< etcd was reachable lately.
    bool stopping;
  };

  /// Adds its pauses and its export to `orders`.
  void step(const turn& t, const situation& s, replication::orders& orders);

  void on_outcome(transaction_id id, const etcd::outcome& outcome);

  /// When stopping: there is no more to be gained by waiting for a handover.
  bool gave_up() const noexcept { return gave_up_; }

private:
  struct attempt {
    time_point progressed_at;
    std::optional<time_point> paused_at;
    std::string problem;  ///< Not empty: it is to be aborted.
  };

  void hand_over(const turn& t, const situation& s, replication::orders& orders);
  void hand_over_to_stop(const turn& t, const situation& s);
  void swap_primary(const turn& t, const situation& s, const std::string& to, time_point paused_at);
  void move_slots(const turn& t, const situation& s, replication::orders& orders);
  void watch_copy(const turn& t, const situation& s, const replication::move_status* copy);
  void swap_slots(const turn& t, const situation& s);
  bool may_send(const turn& t, const situation& s) const;
  void send(const turn& t, const situation& s, const shard_record& next, etcd::transaction rest);
  bool holds_pause(const attempt& of, const situation& s) const noexcept;

  std::optional<handover_record> handover_;
  attempt handing_over_;
  move_id move_ = move_id::none;
  attempt moving_;
  std::uint64_t copied_bytes_ = 0;
  std::optional<time_point> stopping_since_;
  bool gave_up_ = false;

  transaction_id in_flight_ = transaction_id::none;
  etcd::revision sent_on_ = etcd::revision::none;  ///< The shard's revision, for the last one sent.
  etcd::revision swap_sent_on_ = etcd::revision::none;
  bool landed_ = false;
  time_point sent_at_ = time_point::min();
};

}  // namespace slotwise::control
