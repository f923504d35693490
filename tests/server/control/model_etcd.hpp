// etcd as the simulation has it: revisions, leases, history and limits, without a network.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/control/schema.hpp"

namespace slotwise::test {

using control::time_point;

class model_etcd {
public:
  etcd::snapshot read(std::string_view prefix = "") const;

  /// Throws if it breaks one of etcd's limits, or writes a key twice.
  etcd::outcome commit(const etcd::transaction& body);

  etcd::lease_id grant(std::chrono::seconds length, time_point now);
  bool keep_alive(etcd::lease_id lease, time_point now);
  void revoke(etcd::lease_id lease);
  void expire(time_point now);
  void extend_leases(time_point now);  ///< As a new leader does.
  void revoke_all();

  /// The first revision after `seen`. Nothing, if that has been compacted.
  std::optional<etcd::changes> next_after(etcd::revision seen, std::string_view prefix) const;
  void compact() { history_.clear(); }

  etcd::revision revision() const noexcept { return etcd::revision{revision_}; }
  const etcd::key_value* find(const std::string& key) const;

  struct exchange {
    etcd::transaction body;
    etcd::outcome outcome;
  };
  /// Set it to keep every transaction. The end of a lease is kept as one that erases its keys.
  std::optional<std::vector<exchange>> journal;

private:
  struct lease_state {
    std::chrono::seconds length;
    time_point ends;
  };

  bool holds(const etcd::comparison& condition) const;
  etcd::outcome run(const etcd::transaction& body);

  std::int64_t revision_ = 1;
  std::int64_t last_lease_ = 0;
  std::map<std::string, etcd::key_value, std::less<>> keys_;
  std::map<etcd::lease_id, lease_state> leases_;
  std::deque<etcd::changes> history_;
};

}  // namespace slotwise::test
