// The errors of a replica that is not in sync, and of a primary that may not acknowledge.
#include "server/node/unavailability.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::server {

std::string replica_error(const node_state& node) {
  using replication::link_state;
  const replication::details now = node.replication.details();
  if (now.link.state == link_state::full_sync) {
    const std::uint64_t total = std::max({now.link.total_bytes, now.link.copied_bytes, 1UL});
    return fmt::format("LOADING This replica is copying its primary's data: {}% done",
                       100 * now.link.copied_bytes / total);
  }
  if (now.link.state == link_state::streaming) {
    return fmt::format("MASTERDOWN This replica is {} ms behind its primary (see --repl-max-lag)",
                       now.link.lag.count());
  }
  std::string cause = node.waiting_for.get();
  if (cause.empty()) cause = proto::readable(now.problem);
  const bool whole = is_whole(now.copy);
  return fmt::format(
      "{} no link to its primary{}{}",
      whole ? "MASTERDOWN This replica has" : "LOADING This replica has no whole copy yet, and",
      cause.empty() ? "" : ": ", cause);
}

std::string primary_error(const node_state& node) {
  if (node.replication.gate().leading()) {
    return "CLUSTERDOWN This primary may have been replaced: neither etcd nor all of its replicas "
           "have confirmed it lately";
  }
  const std::string cause = node.waiting_for.get();
  return "CLUSTERDOWN This primary does not serve yet: " +
         (cause.empty() ? "its shard's most advanced copy is being chosen" : cause);
}

std::string unavailability(const node_state& node) {
  const replication::gate& gate = node.replication.gate();
  switch (node.cluster.place()) {
    case node_place::unknown: return std::string(no_view_error);
    case node_place::spare: break;
    case node_place::replica: return gate.serves_replica_reads() ? "" : replica_error(node);
    case node_place::primary:
      if (gate.leading() && node.fence.open_at(std::chrono::steady_clock::now())) break;
      return primary_error(node);
  }
  return {};
}

node_health health_of(const node_state& node, const cluster_view& view,
                      const node_description& member) {
  if (&member != &view.myself()) return member.health;
  const bool serves =
      member.role == node_role::primary || node.replication.gate().serves_replica_reads();
  return serves && node.phase() != node_phase::loading ? node_health::online : node_health::loading;
}

}  // namespace slotwise::server
