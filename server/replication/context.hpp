// What everything on the replication thread works with.
#pragma once

#include <string>

#include "server/replication/board.hpp"
#include "server/replication/crew.hpp"
#include "server/replication/freshness.hpp"
#include "server/replication/ledger.hpp"

namespace slotwise::replication {

struct context {
  const service_options& options;
  host& server;
  storage::store& store;
  event_loop& events;
  board& notices;
  backlog& stream;
  gate& door;
  crew& workers;
  ledger& books;

  freshness fresh{options.max_lag};
  sync_counts counts{};
  gate::state allowed{};
  storage::unix_ms floor = storage::never;  ///< The lowest of the partitions', a moment ago.

  time_point now() const noexcept { return events.now(); }

  /// Sets the gate, and tells the workers if that changes it.
  void allow(gate::state next) {
    if (std::exchange(allowed, next) == next) return;
    door.set(next);
    (void)workers.fence();
  }
};

/// For the log.
inline std::string name_of(const node_id& id, const address& endpoint) {
  return "node " + id.text.substr(0, 8) + " at " + endpoint.to_string();
}

/// One of the duties, for as long as the orders stay within it.
class role {
public:
  virtual ~role() = default;

  /// False if `next` needs another role, even one of the same kind.
  virtual bool obey(const orders& next) = 0;
  virtual void step() = 0;

  /// Its orders will be in full effect once the workers have seen all that it has asked of them.
  virtual bool settled() const = 0;

  /// Called on each turn instead of `step`, until it gives true: the position is at rest.
  virtual bool retire() = 0;

  virtual void describe(report& into) const = 0;
};

}  // namespace slotwise::replication
