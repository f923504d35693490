// etcd's client for a program that can wait: one call at a time, from one thread.
#pragma once

#include <chrono>
#include <string>

#include "server/etcd/client.hpp"

namespace slotwise::etcd {

/// While no member can serve, as during an election, a call tries again for `patience`.
class blocking_client {
public:
  explicit blocking_client(location where, credentials who = {},
                           std::chrono::milliseconds patience = std::chrono::seconds(5));

  result<snapshot> read(const std::string& prefix = "");

  /// Tries again only what cannot have run.
  outcome commit(const transaction& change);

  result<lease_term> grant(std::chrono::seconds length);
  result<lease_term> keep_alive(lease_id lease);
  result<> revoke(lease_id lease);

  /// Returns once something under `prefix` may have changed since `after`; false after `limit`.
  bool wait_for_change(const std::string& prefix, revision after, std::chrono::milliseconds limit);

private:
  template <class T, class Start>
  T await(const Start& start);

  client client_;
  std::chrono::milliseconds patience_;
};

}  // namespace slotwise::etcd
