// Batches changes within etcd's limits.
#include "server/control/outbox.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::control {
namespace {

/// With room for the cluster's prefix and the framing.
std::size_t bytes_of(const etcd::transaction& body) {
  constexpr std::size_t per_key = 256;
  std::size_t total = (body.when.size() + body.then.size()) * per_key;
  for (const etcd::operation& op : body.then) total += op.value.size();
  return total;
}

}  // namespace

bool outbox::take(change next) {
  const auto clashes = [&](const auto& part) { return is_busy(part.key); };
  if (std::ranges::any_of(next.body.when, clashes) ||
      std::ranges::any_of(next.body.then, clashes)) {
    return false;
  }
  for (const etcd::operation& op : next.body.then) busy_.insert(op.key);
  waiting_.push_back(std::move(next));
  return true;
}

void outbox::on_outcome(transaction_id id, const etcd::outcome& outcome) {
  if (const auto sent = in_flight_.find(id); sent != in_flight_.end()) {
    sent->second.outcome = outcome;
  }
}

std::vector<std::string> outbox::settle(const turn& t) {
  std::vector<std::string> released;
  std::erase_if(in_flight_, [&](const auto& entry) {
    const auto& [changes, sent_at, outcome] = entry.second;
    if (!outcome) return false;
    const bool made = outcome->what == etcd::verdict::succeeded;
    // After a failure, the watch needs a moment to bring whatever caused it.
    const milliseconds rest{outcome->what == etcd::verdict::failed ? 20 : 200};
    if (made ? t.state.revision() < outcome->at : !t.reached(sent_at + rest)) return false;
    if (outcome->what == etcd::verdict::refused && outcome->problem != last_refusal_) {
      last_refusal_ = outcome->problem;
      t.warn("etcd did not take the controller's changes: " + proto::readable(last_refusal_));
    }
    for (const change& each : changes) {
      if (made && !each.news.empty()) t.out.log.push_back({each.alarming, each.news});
      for (const etcd::operation& op : each.body.then) {
        busy_.erase(op.key);
        released.push_back(op.key);
      }
    }
    return true;
  });
  return released;
}

void outbox::send(const turn& t) {
  // In a rush, changes gather for a moment: every node's watch is sent each transaction.
  if (waiting_.empty() || !t.reached(next_send_)) return;
  next_send_ = t.now + milliseconds(10);
  while (!waiting_.empty() && in_flight_.size() < max_in_flight) {
    etcd::transaction all{
        {etcd::modified_at(std::string(keys::election), revision_of(t.state.election()))}};
    batch sent{.sent_at = t.now};
    std::size_t bytes = 0;
    while (!waiting_.empty()) {
      const etcd::transaction& next = waiting_.front().body;
      bytes += bytes_of(next);
      if (!sent.changes.empty() &&
          (all.when.size() + next.when.size() > etcd::max_operations ||
           all.then.size() + next.then.size() > etcd::max_operations || bytes > max_batch_bytes)) {
        break;
      }
      all.when.insert(all.when.end(), next.when.begin(), next.when.end());
      all.then.insert(all.then.end(), next.then.begin(), next.then.end());
      sent.changes.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
    }
    in_flight_.emplace(t.send(std::move(all)), std::move(sent));
  }
}

}  // namespace slotwise::control
