// Gives each of the member's requests its one answer.
#include "server/driver/etcd_link.hpp"

#include <algorithm>
#include <random>
#include <utility>

namespace slotwise::server {
namespace {

constexpr std::chrono::milliseconds renew_again_after{600};

/// So that a cluster's nodes spread over the members.
etcd::location shuffled(etcd::location where) {
  std::ranges::shuffle(where.endpoints, std::random_device());
  return where;
}

}  // namespace

etcd_link::etcd_link(control::member& member, etcd::location where, etcd::credentials who)
    : member_(member), client_(shuffled(std::move(where)), std::move(who)) {}

void etcd_link::send(const control::actions& asked) {
  if (asked.keep_alive) {
    renewal_ = {.lease = *asked.keep_alive};
    keep_alive();
  }
  for (const control::numbered_transaction& each : asked.transactions) {
    client_.commit(each.body, [this, id = each.id](etcd::outcome ended) {
      if (ended.what == etcd::verdict::refused && contact().reachable) on_refusal(ended.problem);
      // The details vary with each attempt, and would fill the log. `contact` has them.
      if (!contact().reachable) ended.problem = "it cannot be reached";
      member_.on_outcome(id, ended);
    });
  }
  if (asked.load) load(*asked.load);
  if (asked.grant) {
    client_.grant(*asked.grant, [this](const etcd::result<etcd::lease_term>& granted) {
      member_.on_granted(granted ? granted->id : etcd::lease_id::none);
    });
  }
  if (asked.revoke) {
    ++revoking_;
    client_.revoke(*asked.revoke, [this](const etcd::result<>&) { --revoking_; });
  }
}

void etcd_link::load(const std::string& prefix) {
  client_.cancel(watch_);
  client_.read(prefix, [this, prefix](etcd::result<etcd::snapshot> all) {
    if (!all) return member_.on_snapshot(std::nullopt);
    client_.cancel(watch_);
    watch_ = client_.watch(prefix, all->at,
                           {[this](const etcd::changes& news) { member_.on_changes(news); },
                            [this] { member_.on_watch_lost(); }});
    member_.on_snapshot(std::move(*all));
  });
}

// While an answer is slow, as when etcd's disk is, the lease is renewed again beside it. So the
// lease lasts however long the answers take, and a slow one still counts.
void etcd_link::keep_alive() {
  using control::keep_alive_result;
  renewal_->again_at = etcd::clock::now() + renew_again_after;
  client_.keep_alive(renewal_->lease, [this, number = renewals_answered_](
                                          const etcd::result<etcd::lease_term>& term) {
    if (number != renewals_answered_) return;
    ++renewals_answered_;
    renewal_.reset();
    if (!term) return member_.on_kept_alive(keep_alive_result::unknown);
    const bool ended = term->length.count() == 0;
    if (ended) ++leases_lost_;
    member_.on_kept_alive(ended ? keep_alive_result::ended : keep_alive_result::kept);
  });
}

void etcd_link::wait(control::time_point until) {
  client_.turn(renewal_ ? std::min(until, renewal_->again_at) : until);
  if (renewal_ && etcd::clock::now() >= renewal_->again_at) keep_alive();
}

}  // namespace slotwise::server
