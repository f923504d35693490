// Decides whether a node holds, follows or leads.
#include "server/control/agent.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "server/replication/slot_mask.hpp"

namespace slotwise::control {

using replication::duty;

void agent::on_outcome(transaction_id id, const etcd::outcome& outcome) {
  if (reign_) reign_->transfers.on_outcome(id, outcome);
}

void agent::step(const turn& t, const replication::status& status, const lease_keeper& lease,
                 const presence& shown) {
  if (shown.shown_under(t.state) != etcd::lease_id::none) admitted_ = true;
  if (shown.displaced(t.state)) admitted_ = false;
  const std::string_view shard_id = t.state.shard_of(id_);
  if (shard_id != shard_id_) {
    witnessed_ = false;
    disposable_.clear();
  }
  shard_id_ = shard_id;
  shard_ = find(t.state.shards(), shard_id_);
  if (shard_ != nullptr) follow_moves(t.state);

  const bool given = shard_ != nullptr && shard_->primary == id_ && shard_->primary_run == run_;
  if (!given || role_.shard != shard_id_ || role_.in_term != shard_->in_term) {
    reign_.reset();
    pledge_.reset();
  }
  replication::orders next;
  if (shard_ != nullptr) {
    next.shard = shard_id_;
    next.in_term = shard_->in_term;
    next.promise = t.state.lease();
  }
  if (given) {
    lead(t, status, lease, shown, next);
  } else if (shard_ != nullptr && admitted_ && shard_->primary != id_ && shard_->failover == 0 &&
             !status.failed) {
    next.what = duty::follow;
    next.source = t.state.info(shard_->primary);
  }
  give(t, status, std::move(next));
  write_report(t, status);
}

bool agent::must_resign(const turn& t, const replication::status& status) {
  const auto online = [](const replica_record& r) { return r.health == node_health::online; };
  if (status.failed && std::ranges::any_of(shard_->replicas, online)) {
    t.warn("the store has failed: giving up the shard");
    return true;
  }
  const bool begun = role_ == role{shard_id_, shard_->in_term, duty::lead};
  if (!begun) return stopping_ || (status.loaded && status.copy == copy_state::filling);
  return reign_->transfers.gave_up();
}

void agent::lead(const turn& t, const replication::status& status, const lease_keeper& lease,
                 const presence& shown, replication::orders& next) {
  if (!reign_) {
    reign_.emplace();
    if (shard_->primary_was_spare && !witnessed_) disposable_ = {replication::every_slot};
  }
  reign_->resigned = reign_->resigned || !admitted_ || must_resign(t, status);
  pledge_ = {.shard = shard_id_, .in_term = shard_->in_term, .resigned = reign_->resigned};
  if (reign_->resigned) return;

  next.what = duty::lead;
  for (const replica_record& replica : shard_->replicas) next.peers.push_back({replica.id});
  next.slots = shard_->slots;
  next.discarded = without(disposable_, shard_->slots);
  next.imports = imports_;

  // Until the term has taken effect, what the status says of followers is of another.
  static const replication::status not_yet;
  const bool begun = role_ == role{shard_id_, shard_->in_term, duty::lead} && status.loaded &&
                     status.serial >= role_serial_;
  const replication::status& current = begun ? status : not_yet;

  // A failover begins only while this process is not live. So if the state shows it live under
  // this lease, and shows no failover, there will be none until the lease ends.
  const auto* alive = find(t.state.live(), id_);
  const bool leased =
      lease.id() != etcd::lease_id::none && shown.shown_under(t.state) == lease.id();
  const bool sure =
      leased && shard_->failover == 0 && (shard_->readable || readable_at_ >= alive->created);
  if (shard_->readable) readable_at_ = t.state.revision();

  const pledge_record* settled = shown.settled_pledge();
  if (settled != nullptr && (settled->shard != shard_id_ || settled->in_term != shard_->in_term)) {
    settled = nullptr;
  }
  const time_point until = reign_->fence.step(
      t, *shard_, current.followers, sure ? lease.fresh_until() : time_point::min(), settled);
  pledge_->bound_to = reign_->fence.bound_to();
  if (begun) {
    t.out.acknowledge_until = until;
    witnessed_ = true;
    const bool fenced = t.reached(until);
    if (fenced && !fenced_) {
      t.warn("acknowledging no writes: neither a lease nor the replicas rule out a successor");
    }
    if (fenced_ && !fenced) t.say("acknowledging writes again");
    fenced_ = fenced;
  }

  reign_->transfers.step(t,
                         {.shard_id = shard_id_,
                          .shard = *shard_,
                          .status = current,
                          .obeyed = begun && status.serial == orders_.serial,
                          .leased = leased && t.now < lease.fresh_until(),
                          .stopping = stopping_},
                         next);
}

// That etcd gives a slot to another shard is not enough to delete its keys: etcd may have been
// restored from before the slot came here. This process must have seen it on the move.
void agent::follow_moves(const cluster_state& state) {
  find_imports(state);
  disposable_ = without(disposable_, shard_->slots);
  if (!witnessed_) return;
  if (shard_->move && state.move_problem(*shard_).empty()) {
    disposable_ = joined(std::move(disposable_), shard_->move->slots);
  }
  for (const auto& import : imports_) disposable_ = joined(std::move(disposable_), import.slots);
}

void agent::find_imports(const cluster_state& state) {
  if (std::exchange(imports_as_of_, state.shape_changes()) == state.shape_changes()) return;
  imports_.clear();
  for (const std::string& id : state.sources()) {
    const shard_record& source = *find(state.shards(), id);
    if (source.move->to == shard_id_ && state.move_problem(source).empty()) {
      imports_.push_back({source.move->id, source.move->slots});
    }
  }
}

void agent::give(const turn& t, const replication::status& status, replication::orders next) {
  next.serial = orders_.serial;
  if (next != orders_ || next.serial == 0) {
    ++next.serial;
    t.out.orders = orders_ = std::move(next);
    ordered_at_ = t.now;
  }
  if (role now{shard_id_, orders_.in_term, orders_.what}; now != role_) {
    role_ = std::move(now);
    role_serial_ = orders_.serial;
    const std::string where =
        fmt::format("shard {}, term {}", brief(shard_id_), to_number(role_.in_term));
    if (role_.what == duty::lead) {
      t.say("primary of " + where);
    } else if (role_.what == duty::follow) {
      t.say("replica of " + orders_.source.endpoint.to_string() + " in " + where);
    } else {
      t.say(shard_ == nullptr ? "in no shard" : "at rest in " + where);
    }
  }
  const bool awaited =
      status.loaded && status.serial != orders_.serial && t.now < ordered_at_ + milliseconds(500);
  t.out.wake_by(t.now + milliseconds(awaited ? 1 : 100));
}

void agent::write_report(const turn& t, const replication::status& status) {
  const report_record last = std::exchange(report_, {.run = run_, .stopping = stopping_});
  report_record& r = report_;
  r.failed = status.failed;
  if (!status.loaded) return;
  r.loaded = true;
  r.copy = status.copy;
  r.shard = shard_id_;
  r.in_term = role_.in_term;
  if (status.serial < role_serial_) return;

  const milliseconds length = t.state.lease();
  if (role_.what == duty::hold) r.at = status.at;
  if (shard_ == nullptr) {
    r.has_keys = status.has_keys;
    r.as_of = revision_of(find(t.state.standings(), id_));
  } else if (role_.what == duty::follow) {
    r.hears_primary = status.connected && !t.reached(status.promised_at + length / 2);
    witnessed_ = witnessed_ || status.connected;
    // It stays in sync for a while without a link, even if that was to another shard.
    r.in_sync = witnessed_ && status.in_sync;
  } else if (role_.what == duty::hold) {
    r.failover = shard_->failover;
    r.promise_over = r.failover != 0 && t.reached(status.promised_at + length);
    r.witnessed = r.failover != 0 && witnessed_;
  } else {
    r.as_of = shard_->modified;
    if (status.exports.empty()) return;
    const bool due = t.now >= progress_due_;
    if (due) progress_due_ = t.now + std::chrono::seconds(1);
    r.copied_bytes = due ? status.exports.front().copied_bytes : last.copied_bytes;
    r.total_bytes = due ? status.exports.front().total_bytes : last.total_bytes;
  }
}

}  // namespace slotwise::control
