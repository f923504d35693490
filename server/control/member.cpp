// Joins the lease, the agent and the controller to one view of etcd.
#include "server/control/member.hpp"

#include <map>

#include <slotwise/proto/text.hpp>

#include "server/control/agent.hpp"
#include "server/control/controller.hpp"

namespace slotwise::control {
namespace {

/// A watch that has not shown what must be there for this long is taken to be dead.
constexpr milliseconds watch_patience{1000};
constexpr milliseconds retry_interval{200};
/// After a handover. A redirect tells a client about one slot, and its new map takes a while: it
/// may have just fetched one, and may want two that agree.
constexpr milliseconds time_to_redirect{1500};

bool changes_shared_keys(const etcd::transaction& body) {
  return std::ranges::any_of(
      body.then, [](const etcd::operation& op) { return op.key.starts_with(keys::shared); });
}

}  // namespace

struct member::parts {
  parts(node_info self, run_id this_run)
      : id(self.id.text), run(this_run), shown(std::move(self), run), duties(id, run) {}

  bool elected() const;
  void campaign(const turn& t);
  void keep_watch(const turn& t, const replication::status& status);
  void describe(const turn& t);
  void take_part(const turn& t, const replication::status& status);
  void leave(const turn& t);

  const std::string id;
  const run_id run;
  cluster_state state;
  lease_keeper lease;
  presence shown;
  agent duties;
  std::optional<controller> decider;
  std::uint64_t last_transaction = 0;

  enum class watch : std::uint8_t { wanted, loading, open } watching = watch::wanted;
  bool has_state = false;
  bool watching_all = false;
  time_point loaded_at = time_point::min();
  /// Transactions in flight, and whether the watch will show them.
  std::map<transaction_id, bool> sent;
  etcd::revision expected = etcd::revision::none;
  /// A revision that the watch owes, and since when.
  std::optional<std::pair<etcd::revision, time_point>> owed;
  std::optional<time_point> handed_over_at;

  transaction_id campaigning = transaction_id::none;
  std::optional<time_point> campaign_at;

  std::uint64_t described = 0;
  etcd::revision own_shard_described = etcd::revision::none;
  time_point next_description = time_point::min();
  server::cluster_description description;
  std::set<std::string> unreadable;

  bool stopping = false;
  bool led_while_stopping = false;
  std::optional<time_point> stop_by;
  /// Set once it has left the cluster. Until then it only tells clients where to go.
  std::optional<time_point> finish_at;
};

bool member::parts::elected() const {
  const auto* election = state.election();
  return election != nullptr && election->under_lease == lease.id() && election->node == id;
}

void member::parts::campaign(const turn& t) {
  const auto* election = state.election();
  // One under this node's former lease need not be waited for.
  const bool open = election == nullptr || (election->node == id && !elected());
  if (!open || stopping || lease.id() == etcd::lease_id::none ||
      shown.shown_under(state) != lease.id()) {
    campaign_at.reset();
    return;
  }
  if (!campaign_at) {
    // Spread out, so that few of a large cluster's nodes try before they see who has won.
    const std::uint64_t spread = std::min<std::uint64_t>(state.live().size() * 10, 2000);
    campaign_at = t.now + milliseconds(static_cast<std::uint64_t>(run) % spread);
  }
  if (campaigning != transaction_id::none || !t.reached(*campaign_at)) return;
  const std::string key(keys::election);
  campaigning = t.send({{etcd::modified_at(key, revision_of(election))},
                        {etcd::put(key, encode(election_record{id}), lease.id())}});
  campaign_at = t.now + retry_interval;
}

void member::parts::keep_watch(const turn& t, const replication::status& status) {
  if (owed && state.revision() >= owed->first) owed.reset();
  if (!owed && state.revision() < expected) owed = {expected, t.now};
  // The source may have committed a move, and be sending clients here.
  const bool handed_over = std::ranges::any_of(status.imports, [](const auto& import) {
    return import.state == replication::move_state::handed_over;
  });
  if (!handed_over) handed_over_at.reset();
  if (handed_over && !handed_over_at) handed_over_at = t.now;

  const auto overdue = [&](std::optional<time_point> since) {
    return since && t.reached(std::max(*since, loaded_at) + watch_patience);
  };
  if (watching == watch::open && (watching_all != elected() || overdue(shown.failing_since()) ||
                                  overdue(handed_over_at) || (owed && overdue(owed->second)))) {
    watching = watch::wanted;
    loaded_at = time_point::min();
  }
  if (watching != watch::wanted || !t.reached(loaded_at + retry_interval)) return;
  watching = watch::loading;
  watching_all = elected();
  loaded_at = t.now;
  t.out.load = watching_all ? "" : keys::shared;
}

void member::parts::describe(const turn& t) {
  if (state.unreadable() != unreadable) {
    for (const std::string& key : state.unreadable()) {
      if (unreadable.contains(key)) continue;
      t.warn("cannot read the key " + proto::printable(key) +
             " in etcd, and leaving it alone: it is damaged, or from a later version");
    }
    unreadable = state.unreadable();
  }
  if (described == state.shape_changes()) return;
  // It costs time in proportion to the cluster, so news of other shards waits in proportion too.
  const etcd::revision own = revision_of(find(state.shards(), state.shard_of(id)));
  const bool urgent = std::exchange(own_shard_described, own) != own;
  if (!urgent && !t.reached(next_description)) return;
  next_description = t.now + std::chrono::microseconds(500) * state.shards().size();
  server::cluster_description next = state.describe();
  if (described == 0 || next != description) t.out.description = description = std::move(next);
  described = state.shape_changes();
}

void member::parts::take_part(const turn& t, const replication::status& status) {
  if (has_state) {
    lease.step(t);
    describe(t);
    duties.step(t, status, lease, shown);
    shown.step(t, lease.id(), duties.report(), duties.pledge());
    campaign(t);
  }
  if (decider && (!elected() || decider->election() != revision_of(state.election()))) {
    decider.reset();
  }
  if (elected() && watching_all && watching == watch::open) {
    if (!decider) decider.emplace(t);
    decider->step(t);
  }
  if (stopping) leave(t);
}

void member::parts::leave(const turn& t) {
  if (!stop_by) stop_by = t.now + stop_limit;
  led_while_stopping = led_while_stopping || duties.leads();
  const bool registered = shown.shown_under(state) != etcd::lease_id::none;
  const pledge_record* settled = shown.settled_pledge();
  const bool told = !duties.pledge() || (settled != nullptr && *settled == *duties.pledge());
  if ((duties.leads() || (registered && !told)) && !t.reached(*stop_by)) return;

  const auto* shard = find(state.shards(), state.shard_of(id));
  const bool handed_over = led_while_stopping && shard != nullptr && shard->primary != id;
  finish_at = handed_over ? std::min(t.now + time_to_redirect, *stop_by) : t.now;
  decider.reset();
  t.out.acknowledge_until = time_point::min();
  if (lease.id() != etcd::lease_id::none) t.out.revoke = lease.id();
}

member::member(node_info self, run_id run)
    : parts_(std::make_unique<parts>(std::move(self), run)) {}
member::~member() = default;

void member::on_snapshot(const std::optional<etcd::snapshot>& all) {
  parts& p = *parts_;
  p.watching = all ? parts::watch::open : parts::watch::wanted;
  if (!all) return;
  p.state.load(*all);
  p.has_state = true;
  if (p.decider) p.decider->notice_all(p.state);
  // In case etcd was restored from a backup, and its revisions have gone back.
  p.expected = etcd::revision::none;
  p.owed.reset();
  p.shown.on_reload();
}

void member::on_changes(const etcd::changes& news) {
  parts& p = *parts_;
  if (p.watching != parts::watch::open) return;
  p.state.apply(news);
  if (p.decider) p.decider->notice(p.state, news);
}

void member::on_watch_lost() {
  if (parts_->watching == parts::watch::open) parts_->watching = parts::watch::wanted;
}

void member::on_granted(etcd::lease_id lease) { parts_->lease.on_granted(lease); }
void member::on_kept_alive(keep_alive_result result) { parts_->lease.on_kept_alive(result); }

void member::on_outcome(transaction_id id, const etcd::outcome& outcome) {
  parts& p = *parts_;
  const auto sent = p.sent.extract(id);
  if (sent.empty()) return;
  if (sent.mapped() && outcome.what == etcd::verdict::succeeded) {
    p.expected = std::max(p.expected, outcome.at);
  }
  if (id == p.campaigning) p.campaigning = transaction_id::none;
  if (p.shown.on_outcome(id, outcome) && outcome.what == etcd::verdict::refused) p.lease.doubt();
  p.duties.on_outcome(id, outcome);
  if (p.decider) p.decider->on_outcome(id, outcome);
}

void member::stop() {
  parts_->stopping = true;
  parts_->duties.stop();
}

actions member::step(const replication::status& status, time_point now) {
  parts& p = *parts_;
  actions out;
  const turn t{p.state, now, out, p.last_transaction};
  if (!p.finish_at) {
    p.keep_watch(t, status);
    p.take_part(t, status);
  } else if (now < *p.finish_at) {
    p.keep_watch(t, status);
    p.describe(t);
  }
  out.finished = p.finish_at && t.reached(*p.finish_at);
  for (const numbered_transaction& each : out.transactions) {
    p.sent.emplace(each.id, changes_shared_keys(each.body));
  }
  return out;
}

const cluster_state& member::state() const noexcept { return parts_->state; }
bool member::is_controller() const noexcept { return parts_->decider.has_value(); }
bool member::holds_lease(time_point now) const noexcept {
  return !parts_->finish_at && now < parts_->lease.fresh_until();
}

}  // namespace slotwise::control
