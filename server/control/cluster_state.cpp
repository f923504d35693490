// Keeps the decoded keys, and their indexes, in step with etcd.
#include "server/control/cluster_state.hpp"

#include <algorithm>
#include <utility>

#include <slotwise/proto/text.hpp>

namespace slotwise::control {
namespace {

/// Forgets the records whose keys are not in `all`.
template <class Record>
void keep_only(table<Record>& records, std::string_view family, const etcd::snapshot& all) {
  std::erase_if(records, [&](const auto& record) {
    return !std::ranges::binary_search(all.entries, keys::of(family, record.first), {},
                                       &etcd::key_value::key);
  });
}

}  // namespace

void cluster_state::load(const etcd::snapshot& all) {
  // These stay, for their last readable values.
  keep_only(settings_, keys::settings, all);
  keep_only(shards_, keys::shards, all);
  keep_only(nodes_, keys::nodes, all);
  election_.clear();
  live_.clear();
  standings_.clear();
  reports_.clear();
  pledges_.clear();
  requests_.clear();
  unreadable_.clear();
  shard_of_.clear();
  addresses_.clear();
  sources_.clear();
  for (const etcd::key_value& entry : all.entries) take(entry, false);
  revision_ = all.at;
  ++shape_changes_;
}

void cluster_state::apply(const etcd::changes& news) {
  for (const etcd::event& event : news.events) {
    if (event.entry.modified > revision_) take(event.entry, event.deleted);
  }
  revision_ = std::max(revision_, news.through);
}

template <class Record>
void cluster_state::store(table<Record>& records, std::string_view name,
                          const etcd::key_value& entry, bool deleted) {
  unreadable_.erase(entry.key);
  if (deleted) {
    records.erase(std::string(name));
    return;
  }
  stored<Record>& record = records[std::string(name)];
  std::optional<Record> value = decode<Record>(entry.value);
  record.readable = value.has_value();
  if (value) {
    static_cast<Record&>(record) = std::move(*value);
  } else {
    unreadable_.insert(entry.key);
  }
  record.created = entry.created;
  record.modified = entry.modified;
  record.under_lease = entry.lease;
}

void cluster_state::take(const etcd::key_value& entry, bool deleted) {
  const std::string_view key = entry.key;
  const std::string_view family = key.substr(0, key.rfind('/') + 1);
  const std::string_view name = key.substr(family.size());
  if (key == keys::settings) {
    store(settings_, "", entry, deleted);
    ++shape_changes_;
  }
  if (key == keys::election) store(election_, "", entry, deleted);
  if (family == keys::requests) store(requests_, name, entry, deleted);
  if (!server::is_id(name)) return;
  if (family == keys::shards) take_shard(name, entry, deleted);
  if (family == keys::nodes) take_node(name, entry, deleted);
  if (family == keys::live) store(live_, name, entry, deleted);
  if (family == keys::standings) store(standings_, name, entry, deleted);
  if (family == keys::reports) store(reports_, name, entry, deleted);
  if (family == keys::pledges) store(pledges_, name, entry, deleted);
  if (family == keys::shards || family == keys::nodes) ++shape_changes_;
}

void cluster_state::take_node(std::string_view id, const etcd::key_value& entry, bool deleted) {
  addresses_.erase({info(id).endpoint, std::string(id)});
  store(nodes_, id, entry, deleted);
  if (!deleted) addresses_.emplace(info(id).endpoint, id);
}

void cluster_state::take_shard(std::string_view id, const etcd::key_value& entry, bool deleted) {
  const auto for_members = [&](const auto& visit) {
    const auto* shard = find(shards_, id);
    if (shard == nullptr || shard->primary.empty()) return;
    visit(shard->primary);
    for (const replica_record& replica : shard->replicas) visit(replica.id);
  };
  for_members([&](const std::string& node) {
    if (shard_of(node) == id) shard_of_.erase(node);
  });
  store(shards_, id, entry, deleted);
  for_members([&](const std::string& node) { shard_of_[node] = id; });
  sources_.erase(std::string(id));
  if (!deleted && find(shards_, id)->move) sources_.emplace(id);
}

std::chrono::seconds cluster_state::lease() const {
  return settings() != nullptr ? settings()->lease : cluster_settings{}.lease;
}

std::string_view cluster_state::shard_of(std::string_view node) const {
  const auto found = shard_of_.find(node);
  return found == shard_of_.end() ? std::string_view() : found->second;
}

const stored<report_record>* cluster_state::current_report(std::string_view node) const {
  const auto* alive = find(live_, node);
  const auto* report = find(reports_, node);
  const bool current =
      alive != nullptr && report != nullptr && report->readable && report->run == alive->run;
  return current ? report : nullptr;
}

bool cluster_state::primary_is_live(const shard_record& shard) const {
  const auto* alive = find(live_, shard.primary);
  return alive != nullptr && (!alive->readable || alive->run == shard.primary_run);
}

etcd::comparison cluster_state::same_run(std::string_view node) const {
  const auto* alive = find(live_, node);
  return etcd::created_at(keys::of(keys::live, node),
                          alive != nullptr ? alive->created : etcd::revision::none);
}

bool cluster_state::is_superseded(std::string_view node) const {
  const address where = info(node).endpoint;
  if (where.host.empty() || live_.contains(node)) return false;
  for (auto other = addresses_.lower_bound({where, ""});
       other != addresses_.end() && other->first == where; ++other) {
    if (live_.contains(other->second)) return true;
  }
  return false;
}

node_info cluster_state::info(std::string_view node) const {
  const auto* record = find(nodes_, node);
  if (record == nullptr) return {.id{std::string(node)}};
  return {{std::string(node)}, record->endpoint, record->hostname, record->zone};
}

std::string cluster_state::move_problem(const shard_record& source) const {
  if (!source.move) return {};
  const move_record& move = *source.move;
  const auto* target = find(shards_, move.to);
  if (!move.problem.empty()) return proto::readable(move.problem);
  if (source.in_term != move.from_term) return "the source changed its primary";
  if (target == nullptr || target == &source) return "the target shard is gone";
  if (target->in_term != move.to_term) return "the target changed its primary";
  return {};
}

server::cluster_description cluster_state::describe() const {
  server::cluster_description cluster;
  etcd::revision latest{1};
  for (const auto& [id, shard] : shards_) {
    latest = std::max(latest, shard.modified);
    server::shard_description shown{.id = id, .slots = shard.slots};
    const auto show = [&](const std::string& node, node_role role, node_health health) {
      const auto* record = find(nodes_, node);
      if (record == nullptr || record->endpoint.host.empty()) return false;
      latest = std::max(latest, record->modified);
      shown.nodes.push_back({info(node), role, health});
      return true;
    };
    if (!show(shard.primary, node_role::primary, shard.primary_health)) continue;
    for (const replica_record& replica : shard.replicas) {
      show(replica.id, node_role::replica, replica.health);
    }
    cluster.shards.push_back(std::move(shown));
  }
  // So that it does not fall when a shard is removed, whose nodes are freed at that revision.
  for (const auto& [id, record] : standings_) latest = std::max(latest, record.modified);
  cluster.epoch = server::cluster_epoch{static_cast<std::uint64_t>(latest)};
  return cluster;
}

}  // namespace slotwise::control
