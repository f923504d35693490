// A node's one lease in etcd.
#pragma once

#include "server/control/turn.hpp"

namespace slotwise::control {

/// Keeps trying to renew a lease until etcd says that it has ended, since a new leader of etcd
/// gives every lease its whole length again.
class lease_keeper {
public:
  void step(const turn& t);
  void on_granted(etcd::lease_id lease);
  void on_kept_alive(keep_alive_result result);

  /// There is reason to think that it has ended.
  void doubt() noexcept { due_ = time_point::min(); }

  etcd::lease_id id() const noexcept { return id_; }

  /// Unless it is ended early, it lasts at least until then.
  time_point fresh_until() const noexcept { return fresh_until_; }

private:
  void renewed();

  etcd::lease_id id_ = etcd::lease_id::none;
  std::chrono::seconds length_{0};
  time_point fresh_until_ = time_point::min();
  time_point asked_at_;
  time_point due_ = time_point::min();
  bool asking_ = false;
  bool was_fresh_ = false;
  bool complained_ = false;
};

}  // namespace slotwise::control
