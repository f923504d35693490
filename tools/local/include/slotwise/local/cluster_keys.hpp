// A cluster's keys in etcd, as an operator uses them: to see its state, and to ask for changes.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "server/control/cluster_state.hpp"
#include "server/etcd/blocking_client.hpp"

namespace slotwise::local {

/// Every call throws `failure` if etcd does not serve it within `patience`. Not thread-safe.
class cluster_keys {
public:
  explicit cluster_keys(slotwise::etcd::location where, slotwise::etcd::credentials who = {},
                        std::chrono::milliseconds patience = std::chrono::seconds(5));

  control::cluster_state state();

  /// A state that has only the requests, which is far less to read.
  control::cluster_state requests();

  /// Returns once a request may have changed since `seen` was read, or after `limit`.
  void wait_for_requests(const control::cluster_state& seen, std::chrono::milliseconds limit);

  /// Leaves `request` for the controller, and gives its name.
  std::string submit(const control::request_record& request);

  /// Asks the controller to give up a request. Does nothing if that has ended.
  void cancel(const std::string& name);

  /// Submits `request` and waits for its end. Throws unless it is done within `limit`.
  void carry_out(const control::request_record& request,
                 std::chrono::milliseconds limit = std::chrono::minutes(2));

private:
  control::cluster_state read(const std::string& prefix);
  bool put_unless_changed(const std::string& name, slotwise::etcd::revision seen,
                          const control::request_record& request);

  slotwise::etcd::blocking_client client_;
};

/// The ids of the shards as people count them: by their first slots, and those with none last.
std::vector<std::string> shards_in_order(const control::cluster_state& state);

}  // namespace slotwise::local
