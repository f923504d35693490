// What the controller knows when it looks at one part of the cluster.
#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "server/control/outbox.hpp"

namespace slotwise::control {

/// When the controller first saw each thing. It is only ever a reason to wait, so a new controller
/// that starts them all afresh is slower, and no less safe.
using sightings = std::map<std::string, time_point, std::less<>>;

struct review {
  const cluster_state& state;
  time_point now;
  time_point elected_at;
  const sightings& departures;  ///< Of nodes that are not live.
  time_point again_at = time_point::max();
  std::vector<std::string> warnings;

  /// If not yet, this part is looked at again then.
  bool waited(time_point since, milliseconds span) noexcept {
    if (now < since + span) again_at = std::min(again_at, since + span);
    return now >= since + span;
  }

  bool is_live(std::string_view node) const { return find(state.live(), node) != nullptr; }

  bool absent_for(std::string_view node, milliseconds span) {
    if (is_live(node)) return false;
    const auto left = departures.find(node);
    return waited(left != departures.end() ? left->second : elected_at, span);
  }

  /// Above any such number that an earlier decision used for the same key.
  std::uint64_t fresh_number() const noexcept {
    return static_cast<std::uint64_t>(state.revision()) + 1;
  }

  /// The primary's pledge for the shard's current term, or null.
  const pledge_record* pledge_of(std::string_view id, const shard_record& shard) const {
    const auto* pledge = find(state.pledges(), shard.primary);
    const bool current = pledge != nullptr && pledge->readable && pledge->shard == id &&
                         pledge->in_term == shard.in_term;
    return current ? pledge : nullptr;
  }

  /// Whether the primary leads, and has seen the shard's key as it is.
  bool is_settled(const stored<shard_record>& shard) const {
    const auto* report = state.current_report(shard.primary);
    return shard.readable && shard.failover == 0 && report != nullptr && !report->stopping &&
           report->run == shard.primary_run && report->as_of == shard.modified;
  }
};

}  // namespace slotwise::control
