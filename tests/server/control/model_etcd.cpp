// A model of etcd's store.
#include "server/control/model_etcd.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace slotwise::test {

etcd::snapshot model_etcd::read(std::string_view prefix) const {
  etcd::snapshot all{revision()};
  for (auto at = keys_.lower_bound(prefix); at != keys_.end() && at->first.starts_with(prefix);
       ++at) {
    all.entries.push_back(at->second);
  }
  return all;
}

const etcd::key_value* model_etcd::find(const std::string& key) const {
  const auto found = keys_.find(key);
  return found == keys_.end() ? nullptr : &found->second;
}

bool model_etcd::holds(const etcd::comparison& condition) const {
  static const etcd::key_value absent;
  const etcd::key_value* found = find(condition.key);
  const etcd::key_value& entry = found != nullptr ? *found : absent;
  const bool created = condition.of == etcd::comparison::subject::created;
  return (created ? entry.created : entry.modified) == condition.at;
}

etcd::outcome model_etcd::commit(const etcd::transaction& body) {
  std::size_t bytes = 0;
  std::set<std::string_view> written;
  for (const etcd::comparison& condition : body.when) bytes += condition.key.size();
  for (const etcd::operation& op : body.then) {
    bytes += op.key.size() + op.value.size();
    if (!written.insert(op.key).second) throw std::logic_error("written twice: " + op.key);
  }
  if (std::max(body.when.size(), body.then.size()) > etcd::max_operations ||
      bytes > etcd::max_request_bytes) {
    throw std::logic_error("a transaction is beyond etcd's limits");
  }
  return run(body);
}

etcd::outcome model_etcd::run(const etcd::transaction& body) {
  etcd::outcome result{etcd::verdict::succeeded};
  if (!std::ranges::all_of(body.when, [&](const auto& condition) { return holds(condition); })) {
    result.what = etcd::verdict::failed;
  } else if (std::ranges::any_of(body.then, [&](const etcd::operation& op) {
               return op.lease != etcd::lease_id::none && !leases_.contains(op.lease);
             })) {
    return {etcd::verdict::refused, etcd::revision::none, "requested lease not found"};
  }

  etcd::changes made{etcd::revision{revision_ + 1}};
  for (const etcd::operation& op : body.then) {
    if (result.what == etcd::verdict::failed) break;
    if (op.what == etcd::operation::kind::put) {
      const etcd::key_value* old = find(op.key);
      const etcd::key_value entry{op.key, op.value, old != nullptr ? old->created : made.through,
                                  made.through, op.lease};
      made.events.push_back({false, keys_[op.key] = entry});
    } else if (keys_.erase(op.key) > 0) {
      made.events.push_back({true, {.key = op.key, .modified = made.through}});
    }
  }
  if (!made.events.empty()) {
    ++revision_;
    history_.push_back(std::move(made));
  }
  result.at = revision();
  if (journal) journal->push_back({body, result});
  return result;
}

etcd::lease_id model_etcd::grant(std::chrono::seconds length, time_point now) {
  const etcd::lease_id lease{++last_lease_};
  leases_[lease] = {length, now + length};
  return lease;
}

bool model_etcd::keep_alive(etcd::lease_id lease, time_point now) {
  const auto found = leases_.find(lease);
  if (found != leases_.end()) found->second.ends = now + found->second.length;
  return found != leases_.end();
}

void model_etcd::revoke(etcd::lease_id lease) {
  if (leases_.erase(lease) == 0) return;
  etcd::transaction erasure;
  for (const auto& [key, entry] : keys_) {
    if (entry.lease == lease) erasure.then.push_back(etcd::erase(key));
  }
  run(erasure);
}

void model_etcd::expire(time_point now) {
  for (const auto& [lease, state] : std::map(leases_)) {
    if (state.ends <= now) revoke(lease);
  }
}

void model_etcd::extend_leases(time_point now) {
  constexpr std::chrono::seconds election_timeout{1};
  for (auto& [lease, state] : leases_) state.ends = now + state.length + election_timeout;
}

void model_etcd::revoke_all() {
  while (!leases_.empty()) revoke(leases_.begin()->first);
}

std::optional<etcd::changes> model_etcd::next_after(etcd::revision seen,
                                                    std::string_view prefix) const {
  const auto behind = static_cast<std::size_t>(revision_ - static_cast<std::int64_t>(seen));
  if (behind > history_.size()) return std::nullopt;
  if (behind == 0) return etcd::changes{seen};
  const etcd::changes& next = history_[history_.size() - behind];
  etcd::changes news{next.through};
  for (const etcd::event& event : next.events) {
    if (event.entry.key.starts_with(prefix)) news.events.push_back(event);
  }
  return news;
}

}  // namespace slotwise::test
