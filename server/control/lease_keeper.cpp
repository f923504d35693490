// Takes a lease, and renews it.
#include "server/control/lease_keeper.hpp"

namespace slotwise::control {

void lease_keeper::step(const turn& t) {
  const bool fresh = !t.reached(fresh_until_);
  if (was_fresh_ && !fresh) {
    t.warn(id_ == etcd::lease_id::none ? "etcd ended this node's lease: taking another"
                                       : "cannot renew this node's lease: is etcd reachable?");
    complained_ = true;
  }
  if (fresh && std::exchange(complained_, false)) t.say("this node holds a lease again");
  was_fresh_ = fresh;

  if (asking_) return;
  if (length_ != t.state.lease()) {
    length_ = t.state.lease();
    id_ = etcd::lease_id::none;
    fresh_until_ = due_ = time_point::min();
    was_fresh_ = false;
  }
  if (!t.reached(due_)) return;
  if (id_ == etcd::lease_id::none) {
    t.out.grant = length_;
  } else {
    t.out.keep_alive = id_;
  }
  asking_ = true;
  asked_at_ = t.now;
  due_ = t.now + milliseconds(length_) / 20;
}

void lease_keeper::on_granted(etcd::lease_id lease) {
  asking_ = false;
  id_ = lease;
  if (lease != etcd::lease_id::none) renewed();
}

void lease_keeper::on_kept_alive(keep_alive_result result) {
  asking_ = false;
  if (result == keep_alive_result::kept) renewed();
  if (result == keep_alive_result::ended) {
    id_ = etcd::lease_id::none;
    fresh_until_ = due_ = time_point::min();
  }
}

void lease_keeper::renewed() {
  fresh_until_ = asked_at_ + with_margin(length_);
  due_ = asked_at_ + milliseconds(length_) / 4;
}

}  // namespace slotwise::control
