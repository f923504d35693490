// Whether the node's role lets a command run: now, after a wait, or not here.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "server/net/request.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::server {

struct ruling {
  enum class kind : std::uint8_t { run, hold, refuse };

  kind what = kind::run;
  std::string error;  ///< If it is refused.
};

/// Belongs to a worker's thread. Each `now` was read after the request arrived.
///
/// A node is told of a slot's new owner before its pause is lifted or its fence moves, so ownership
/// is always read last.
class clearance {
public:
  using time_point = std::chrono::steady_clock::time_point;

  explicit clearance(const node_state& node) noexcept
      : node_(node), gate_(node.replication.gate()) {}

  /// Notes for how long things have been as they are. Call it before each batch of commands.
  void observe(time_point now, bool loaded) noexcept;

  /// Until it has observed that, a ruling to `run` means only that the command belongs here.
  bool loaded() const noexcept { return loaded_; }

  /// Three loads. If true, there is no need to `rule`.
  bool clear(hash_slot slot, time_point now) const noexcept {
    return gate_.open() && node_.fence.open_at(now) && node_.cluster.owns(slot);
  }

  /// A hand-over holds a command on keys, for as long as etcd takes to say how it ended.
  bool pauses(const request& asked) const noexcept {
    return gate_.paused(asked.slot) || (asked.writes() && gate_.writes_paused());
  }

  /// On a command that has keys.
  ruling rule(const request& asked, time_point now) const;

  /// On a command that reads or deletes all the node's keys.
  ruling rule_keyless(const request& asked, time_point now) const;

private:
  ruling as_primary(const request& asked, bool leading, bool fenced, time_point now,
                    bool paused) const;
  ruling as_replica() const;
  ruling redirect(hash_slot slot, time_point now) const;

  const node_state& node_;
  const replication::gate& gate_;
  bool loaded_ = false;

  // When it was first seen to be so, or `not_so`. A worker that was busy may not have looked for a
  // long time before.
  static constexpr time_point not_so = time_point::max();
  time_point troubled_since_ = not_so;   // It is a loaded primary that cannot acknowledge.
  time_point unsettled_since_ = not_so;  // A slot is changing hands.

  time_point primary_at_;  // When it last was one.
};

}  // namespace slotwise::server
