// What primaries, replicas and spares do with a command, and while they become one another.
#include "server/net/clearance.hpp"

#include <algorithm>

#include "server/node/unavailability.hpp"

namespace slotwise::server {
namespace {

using namespace std::chrono_literals;

// These count from when the trouble began and not for each command, so that they do not add up.

/// A fence closes for a moment at a promotion or when etcd is slow, and a slot arrives a moment
/// after its source has let it go.
constexpr auto short_wait = 250ms;
/// A primary that waits for nobody has only to make its term durable.
constexpr auto term_wait = 5s;
/// A successor hears of its promotion about when we do. Until then it would send clients back.
constexpr auto successor_wait = 20ms;

ruling held() { return {ruling::kind::hold}; }
ruling refused(std::string error) { return {ruling::kind::refuse, std::move(error)}; }

}  // namespace

void clearance::observe(time_point now, bool loaded) noexcept {
  loaded_ = loaded;
  const bool primary = node_.cluster.place() == node_place::primary;
  if (primary) primary_at_ = now;
  const bool troubled = primary && loaded && !(gate_.leading() && node_.fence.open_at(now));
  troubled_since_ = troubled ? std::min(troubled_since_, now) : not_so;
  unsettled_since_ = gate_.handing_over() ? std::min(unsettled_since_, now) : not_so;
}

ruling clearance::rule(const request& asked, time_point now) const {
  const bool paused = pauses(asked);
  const bool leading = gate_.leading();
  const bool fenced = !node_.fence.open_at(now);
  if (node_.cluster.owns(asked.slot)) return as_primary(asked, leading, fenced, now, paused);
  if (asked.readonly && !asked.writes() && node_.cluster.holds(asked.slot)) return as_replica();
  return redirect(asked.slot, now);
}

ruling clearance::rule_keyless(const request& asked, time_point now) const {
  const bool paused = asked.writes() && (gate_.writes_paused() || gate_.handing_over());
  const bool leading = gate_.leading();
  const bool fenced = !node_.fence.open_at(now);
  const node_place place = node_.cluster.place();
  if (place == node_place::primary) return as_primary(asked, leading, fenced, now, paused);
  if (place == node_place::unknown) return refused(std::string(no_view_error));
  if (!asked.writes()) return place == node_place::replica ? as_replica() : ruling();
  return refused(place == node_place::replica
                     ? "READONLY You can't write against a read only replica."
                     : "READONLY This node is in no shard, and takes no writes");
}

ruling clearance::as_primary(const request& asked, bool leading, bool fenced, time_point now,
                             bool paused) const {
  if (!loaded_) return {};  // To be told so.
  const bool may_be_stale = asked.readonly && !asked.writes();
  if (leading && (!fenced || may_be_stale)) return paused ? held() : ruling();
  const auto waited = now - std::min(troubled_since_, now);
  if (waited < short_wait || (!fenced && waited < term_wait && node_.waiting_for.get().empty())) {
    return held();
  }
  return refused(primary_error(node_));
}

ruling clearance::as_replica() const {
  return !loaded_ || gate_.serves_replica_reads() ? ruling() : refused(replica_error(node_));
}

ruling clearance::redirect(hash_slot slot, time_point now) const {
  const auto view = node_.cluster.view();
  if (view->owns(slot)) return held();  // Since this instant.
  if (gate_.handing_over() && !gate_.slots_paused() &&
      now - std::min(unsettled_since_, now) < short_wait) {
    return held();
  }
  if (view->holds(slot) && now - primary_at_ < successor_wait) return held();
  return refused(view->redirection(slot));
}

}  // namespace slotwise::server
