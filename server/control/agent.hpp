// Turns a node's place in the cluster into orders, a fence and a report.
#pragma once

#include <optional>
#include <string>

#include "server/control/fence_keeper.hpp"
#include "server/control/lease_keeper.hpp"
#include "server/control/presence.hpp"
#include "server/control/slot_set.hpp"
#include "server/control/transfer.hpp"

namespace slotwise::control {

class agent {
public:
  agent(std::string id, run_id run) : id_(std::move(id)), run_(run) {}

  /// Sets the turn's `orders` and `acknowledge_until`.
  void step(const turn& t, const replication::status& status, const lease_keeper& lease,
            const presence& shown);

  void on_outcome(transaction_id id, const etcd::outcome& outcome);
  void stop() noexcept { stopping_ = true; }

  // What the last step would have etcd know.
  const report_record& report() const noexcept { return report_; }
  const std::optional<pledge_record>& pledge() const noexcept { return pledge_; }

  bool leads() const noexcept { return orders_.what == replication::duty::lead; }

private:
  /// What this process knows of a term that it was given.
  struct reign {
    fence_keeper fence;
    transfer transfers;
    bool resigned = false;
  };

  /// A new one makes the status out of date.
  struct role {
    std::string shard;
    term in_term = term::none;
    replication::duty what = replication::duty::hold;

    bool operator==(const role&) const = default;
  };

  void lead(const turn& t, const replication::status& status, const lease_keeper& lease,
            const presence& shown, replication::orders& next);
  bool must_resign(const turn& t, const replication::status& status);
  void follow_moves(const cluster_state& state);
  void find_imports(const cluster_state& state);
  void give(const turn& t, const replication::status& status, replication::orders next);
  void write_report(const turn& t, const replication::status& status);

  const std::string id_;
  const run_id run_;
  bool admitted_ = false;  ///< No other process had the id when this one last registered.
  bool stopping_ = false;

  // Of the current step.
  std::string shard_id_;
  const stored<shard_record>* shard_ = nullptr;

  role role_;
  std::uint64_t role_serial_ = 1;  ///< Of the first orders in this role.
  std::optional<reign> reign_;
  bool witnessed_ = false;
  replication::orders orders_;
  time_point ordered_at_;
  std::vector<replication::import_order> imports_;
  std::uint64_t imports_as_of_ = 0;
  slot_set disposable_;  ///< Whose keys may be deleted, if they are not the shard's.
  etcd::revision readable_at_ = etcd::revision::none;  ///< When its shard's key last was.
  bool fenced_ = false;

  report_record report_;
  time_point progress_due_ = time_point::min();
  std::optional<pledge_record> pledge_;
};

}  // namespace slotwise::control
