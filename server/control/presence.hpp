// The keys that a node writes about itself.
#pragma once

#include <optional>

#include "server/control/turn.hpp"

namespace slotwise::control {

/// Keeps a node's address, liveness, report and pledge in etcd, one transaction at a time.
///
/// Each is conditional on the revision of the liveness key. After one whose outcome is unknown the
/// next rewrites that key, so that the first cannot land later and undo it.
class presence {
public:
  presence(node_info self, run_id run) : self_(std::move(self)), run_(run) {}

  void step(const turn& t, etcd::lease_id lease, const report_record& report,
            const std::optional<pledge_record>& pledge);

  /// False if the transaction is another's.
  bool on_outcome(transaction_id id, const etcd::outcome& outcome);

  /// The lease under which `state` shows this process, or `none`. So `state` is from after the
  /// lease was taken, and shows any failover that began before.
  etcd::lease_id shown_under(const cluster_state& state) const;

  /// Whether another process holds this node's id.
  bool displaced(const cluster_state& state) const;

  /// The pledge that etcd has and will keep until the next step, if that is known.
  const pledge_record* settled_pledge() const noexcept;

  /// The state was read afresh, so there is nothing to wait for it to show.
  void on_reload() noexcept { registered_at_ = etcd::revision::none; }

  /// Since when every transaction has failed its comparison, as they do behind a dead watch.
  std::optional<time_point> failing_since() const noexcept { return failing_since_; }

private:
  struct contents {
    std::optional<report_record> report;
    std::optional<pledge_record> pledge;
  };

  const node_info self_;
  const run_id run_;
  contents written_;
  contents sending_;
  transaction_id in_flight_ = transaction_id::none;
  time_point sent_at_ = time_point::min();
  bool registering_ = false;
  bool in_doubt_ = true;
  etcd::revision registered_at_ = etcd::revision::none;
  std::optional<time_point> failing_since_;
  std::string problem_;  ///< To be logged.
  std::string last_problem_;
};

}  // namespace slotwise::control
