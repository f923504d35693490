// Registers a node, and publishes what it has to say.
#include "server/control/presence.hpp"

#include <slotwise/proto/text.hpp>

namespace slotwise::control {

etcd::lease_id presence::shown_under(const cluster_state& state) const {
  const auto* alive = find(state.live(), self_.id.text);
  return alive != nullptr && alive->run == run_ ? alive->under_lease : etcd::lease_id::none;
}

bool presence::displaced(const cluster_state& state) const {
  const auto* alive = find(state.live(), self_.id.text);
  return alive != nullptr && alive->run != run_;
}

const pledge_record* presence::settled_pledge() const noexcept {
  const bool changing = in_flight_ != transaction_id::none && sending_.pledge != written_.pledge;
  return in_doubt_ || changing || !written_.pledge ? nullptr : &*written_.pledge;
}

void presence::step(const turn& t, etcd::lease_id lease, const report_record& report,
                    const std::optional<pledge_record>& pledge) {
  const std::string& id = self_.id.text;
  if (displaced(t.state)) {
    problem_ = "another process holds the id " + id +
               ": waiting for its lease to end. If it is still running, give each its own id";
    failing_since_.reset();
  }
  if (!problem_.empty() && problem_ != last_problem_) t.warn(problem_);
  last_problem_ = problem_;
  if (in_flight_ != transaction_id::none || lease == etcd::lease_id::none) return;
  if (displaced(t.state) || t.state.revision() < registered_at_) return;
  if (in_doubt_ && !t.reached(sent_at_ + milliseconds(100))) return;

  const std::string live_key = keys::of(keys::live, id);
  etcd::transaction body{{etcd::modified_at(live_key, revision_of(find(t.state.live(), id)))}};
  const node_record place{self_.endpoint, self_.hostname, self_.zone};
  const auto* known = find(t.state.nodes(), id);
  const bool moved = known == nullptr || !known->readable || place != *known;
  if (moved) body.then.push_back(etcd::put(keys::of(keys::nodes, id), encode(place)));
  registering_ = moved || in_doubt_ || shown_under(t.state) != lease;
  if (registering_) body.then.push_back(etcd::put(live_key, encode(liveness_record{run_}), lease));
  if (registering_ || report != written_.report) {
    body.then.push_back(etcd::put(keys::of(keys::reports, id), encode(report)));
  }
  if (pledge && (registering_ || pledge != written_.pledge)) {
    body.then.push_back(etcd::put(keys::of(keys::pledges, id), encode(*pledge)));
  }
  if (body.then.empty()) return;
  sending_ = {report, pledge};
  sent_at_ = t.now;
  in_flight_ = t.send(std::move(body));
}

bool presence::on_outcome(transaction_id id, const etcd::outcome& outcome) {
  if (id != in_flight_) return false;
  in_flight_ = transaction_id::none;
  in_doubt_ = outcome.what != etcd::verdict::succeeded;
  if (outcome.what != etcd::verdict::failed) {
    failing_since_.reset();
  } else if (!failing_since_) {
    failing_since_ = sent_at_;
  }
  if (outcome.what == etcd::verdict::refused) {
    problem_ = "etcd did not take this node's report: " + proto::readable(outcome.problem);
  }
  if (in_doubt_) return true;
  problem_.clear();
  written_ = sending_;
  if (registering_) registered_at_ = outcome.at;
  return true;
}

}  // namespace slotwise::control
