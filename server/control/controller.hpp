// The one decider of a cluster, run by whichever node holds the election key.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "server/control/failover.hpp"

namespace slotwise::control {

/// Maps the cluster's state, with reports and requests, to conditional transactions. An event costs
/// a look at the one shard that it concerns. What needs a look at everything (requests, spares) is
/// done at a bounded rate, however many events there are.
class controller {
public:
  /// The turn's state shows this node's election.
  explicit controller(const turn& t);

  /// Another election needs another controller, since someone else may have decided in between.
  etcd::revision election() const noexcept { return election_; }

  /// `state` was read afresh. What is being waited for is not waited for all over again.
  void notice_all(const cluster_state& state);
  /// `state` has just applied `news`.
  void notice(const cluster_state& state, const etcd::changes& news);
  void on_outcome(transaction_id id, const etcd::outcome& outcome) { out_.on_outcome(id, outcome); }

  void step(const turn& t);

private:
  /// Something that looks at the whole cluster.
  struct sweep {
    milliseconds interval;
    time_point due = time_point::min();
    time_point allowed = time_point::min();
  };

  struct watched_shard {
    shard_memory memory;
    time_point again_at = time_point::max();
  };

  void touch(const cluster_state& state, std::string_view key);
  void review_shards(const turn& t);
  review begin_review(const turn& t) const { return {t.state, t.now, elected_at_, departures_}; }

  const etcd::revision election_;
  const time_point elected_at_;
  outbox out_;
  sightings departures_;
  std::set<std::string> came_or_went_;
  sightings endings_;
  std::set<std::string> touched_;
  std::map<std::string, watched_shard> shards_;
  std::set<std::pair<time_point, std::string>> alarms_;
  sweep requests_{milliseconds(10)};
  sweep staffing_{milliseconds(200)};
  bool transfers_in_doubt_ = false;
};

}  // namespace slotwise::control
