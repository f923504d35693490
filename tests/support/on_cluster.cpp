// Starts the shared clusters on first use, and puts them back in order between tests.
#include "support/on_cluster.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace slotwise::test {
namespace {

// By their replicas, and whether they run on a topology file.
std::map<std::pair<std::size_t, bool>, local::cluster>& shared_clusters() {
  static std::map<std::pair<std::size_t, bool>, local::cluster> clusters;
  return clusters;
}

}  // namespace

void on_cluster::SetUp() {
  needs_engine::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  const local::cluster_options shape{.node = {.engine = test_engine()},
                                     .replicas = replicas_,
                                     .node_timeout = 5min,
                                     .topology_file = test_engine().is_slotwise() && !moves_slots_};
  if (test_engine().is_slotwise() && moves_slots_ && !local::find_etcd()) {
    return go_without("needs etcd-server");
  }
  cluster_ = &shared_clusters().try_emplace({replicas_, shape.topology_file}, shape).first->second;
  for (std::size_t shard = 0; shard < cluster_->shard_count(); ++shard) {
    primary(shard).call({"FLUSHALL"});
  }
  for (local::server* node : cluster_->nodes()) node->call({"CONFIG", "RESETSTAT"});
  settings = patient_options(cluster_->url());
}

void on_cluster::TearDown() {
  if (cluster_ == nullptr) return;
  // A test that stopped half way may have left anything behind. And a node on etcd would return
  // only when its old lease, which is long, has ended.
  const auto running = [](local::server* node) {
    node->thaw();
    return node->awake();
  };
  if (HasFailure() ||
      (!cluster_->meta().empty() && !std::ranges::all_of(cluster_->nodes(), running))) {
    std::erase_if(shared_clusters(), [&](const auto& each) { return &each.second == cluster_; });
    return;
  }
  for (local::server* node : cluster_->nodes()) {
    node->thaw();
    if (!node->awake()) node->restart();
    // What a client sent to a frozen node must not run during the next test.
    node->call({"CLIENT", "KILL", "TYPE", "normal"});
  }
  cluster_->wait_until_ready();
}

std::vector<std::string> on_cluster::keys_in(std::size_t shard, std::size_t count) const {
  std::vector<std::string> keys;
  std::set<hash_slot> used;
  for (std::size_t n = 0; keys.size() < count; ++n) {
    std::string key = "key:" + std::to_string(n);
    if (cluster_->shard_of(key) == shard && used.insert(slot_of(key)).second) {
      keys.push_back(std::move(key));
    }
  }
  return keys;
}

void on_resharding_cluster::move_slot(hash_slot slot, std::size_t to) const {
  if (test_engine().is_slotwise()) return cluster().migrate_atomically({slot, slot}, to);
  cluster().begin_migration(slot, to);
  cluster().finish_migration(slot, to);
}

std::int64_t on_cluster::cluster_calls_of(std::string_view command) const {
  std::int64_t total = 0;
  for (local::server* node : cluster_->nodes())
    total += node->awake() ? calls_of(*node, command) : 0;
  return total;
}

bool on_cluster::blocked_on(std::size_t shard, int clients) const {
  return eventually(
      [&] { return primary(shard).info("blocked_clients") == std::to_string(clients); });
}

void on_cluster::await_connections(test_client& db) const {
  for (local::server* node : cluster_->nodes()) {
    db.exec(cmd::call("PING").on(node->address())).value();
  }
}

void on_replicated_cluster::read_from_zone(const std::string& zone) {
  settings.read = read_policy::zone;
  settings.zone = zone;
  if (!test_engine().announces_zones()) {
    settings.zones = options::parse(cluster().url() + "?zones=" + cluster().zone_map())->zones;
  }
}

local::server& on_replicated_cluster::copy_in(std::size_t shard, std::string_view zone) const {
  for (local::server* copy : cluster().copies(shard)) {
    if (copy->zone() == zone) return *copy;
  }
  throw std::out_of_range("no copy is in " + std::string(zone));
}

void on_replicated_cluster::store(const std::string& key, const std::string& value) const {
  local::server& owner = primary(cluster().shard_of(key));
  owner.call({"SET", key, value});
  ASSERT_EQ(owner.call({"WAIT", "2", "15000"}).integer, 2);
}

void on_server::SetUp() {
  needs_engine::SetUp();
  if (IsSkipped() || HasFatalFailure()) return;
  settings = patient_options(server_.emplace(local::server_options{test_engine()}).address());
}

std::vector<std::string> numbered_keys(std::size_t count) {
  std::vector<std::string> keys;
  keys.reserve(count);
  for (std::size_t n = 0; n < count; ++n) keys.push_back("key:" + std::to_string(n));
  return keys;
}

std::int64_t calls_of(local::server& node, std::string_view command) {
  const std::string line = node.info("cmdstat_" + std::string(command));  // calls=3,usec=...
  return line.empty() ? 0 : std::stoll(line.substr(line.find('=') + 1));
}

std::size_t connections_named(local::server& node, std::string_view name) {
  const std::string list = node.call({"CLIENT", "LIST"}).text;
  const std::string label = " name=" + std::string(name) + ' ';
  std::size_t count = 0;
  for (auto at = list.find(label); at != std::string::npos; at = list.find(label, at + 1)) ++count;
  return count;
}

void divert(options& settings, const address& node, const local::relay& relay) {
  settings.remap = [node, detour = relay.address(), others = settings.remap](const address& to) {
    if (to == node) return detour;
    return others ? others(to) : to;
  };
}

}  // namespace slotwise::test
