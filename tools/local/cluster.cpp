// Forms a cluster, and tells when its nodes agree.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/cluster_keys.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <algorithm>
#include <array>

namespace slotwise::local {
namespace {

using namespace std::chrono_literals;
using std::to_string;

void check(const cluster_options& options) {
  const std::size_t most = options.uses_etcd() ? max_nodes_beside_etcd : max_cluster_nodes;
  if (options.shards == 0 || std::max({options.shards, options.replicas, options.spares}) > most ||
      options.node_count() > most) {
    throw failure("a local cluster has from 1 to " + to_string(most) +
                  " nodes: change the number of shards or replicas");
  }
  if (options.spares != 0 && !options.uses_etcd()) {
    throw failure("only slotwise-servers on etcd can be spares");
  }
  if (options.node.port > UINT16_MAX - 2 * max_cluster_nodes) {
    throw failure("a local cluster needs 100 ports from its first: choose a lower one");
  }
}

// A node that is met answers with its role, slots and offset at once. Gossip takes seconds.
void meet(server& node, const server& other) {
  node.call({"CLUSTER", "MEET", "127.0.0.1", to_string(other.port()), to_string(other.bus_port())});
}

bool knows(server& node, const server& other) {
  return ('\n' + node.call({"CLUSTER", "NODES"}).text).find('\n' + other.id()) != std::string::npos;
}

// An entry of CLUSTER SLOTS is [first, last, primary, replica...], and a node is [host, port, id,
// details]. Its zone spreads through the cluster later than the node itself.
bool lists(const admin_reply& entry, const server& node, bool with_zone) {
  const auto is_zone = [&](const admin_reply& detail) { return detail.text == node.zone(); };
  return std::any_of(entry.elements.begin() + 2, entry.elements.end(),
                     [&](const admin_reply& copy) {
                       return copy[2].text == node.id() &&
                              (!with_zone || std::ranges::any_of(copy[3].elements, is_zone));
                     });
}

// Only slotwise-server has the fields that are compared with 0.
std::string flaw_in_role(server& node) {
  const admin_reply replication = node.call({"INFO", "replication"});
  if (replication.field("role") == "master") {
    return replication.field("repl_takes_writes") == "0" ? "takes no writes" : "";
  }
  const bool synced =
      replication.field("master_link_status") == "up" && replication.field("slave_in_sync") != "0";
  return synced ? "" : "is not in sync with its primary";
}

}  // namespace

bool cluster_options::uses_etcd() const {
  if (!node.engine.is_slotwise() || topology_file) return false;
  if (node.directory.empty()) return find_etcd().has_value();
  if (exists(topology_file_in(node.directory))) return false;
  return exists(etcd_directory_in(node.directory)) || find_etcd();
}

cluster::cluster(cluster_options options) : options_(std::move(options)) {
  check(options_);
  shards_.resize(options_.shards);
  if (options_.uses_etcd()) {
    form_on_etcd();
  } else if (options_.node.engine.is_slotwise()) {
    form_from_file();
  } else {
    form_by_gossip();
  }
  wait_until_ready();
}

cluster::~cluster() = default;

std::string cluster::zone_of(std::size_t shard, std::size_t copy) {
  constexpr std::array zones = {"az-a", "az-b", "az-c"};
  return zones[(shard + copy) % zones.size()];
}

slot_range cluster::equal_share(std::size_t shard) const {
  return {static_cast<hash_slot>(shard * slot_count / shard_count()),
          static_cast<hash_slot>((shard + 1) * slot_count / shard_count() - 1)};
}

server_options cluster::next_node(std::size_t shard) {
  return next_node_in(zone_of(shard, shards_[shard].size()));
}

server_options cluster::next_node_in(std::string zone) {
  const std::size_t number = nodes_started_++;
  server_options node = options_.node;
  node.clustered = true;
  node.zone = std::move(zone);
  if (node.port != 0) {
    if (number >= max_cluster_nodes) throw failure("the cluster has used up its ports");
    node.port = static_cast<std::uint16_t>(node.port + number);
    node.bus_port = node.metrics_port = static_cast<std::uint16_t>(node.port + max_cluster_nodes);
  }
  if (!node.directory.empty()) node.directory /= "node-" + to_string(number);
  return node;
}

void cluster::start_node(std::size_t shard, server_options node) {
  nodes_.push_back(std::make_unique<server>(std::move(node)));
  shards_[shard].push_back(nodes_.back().get());
}

void cluster::form_by_gossip() {
  for (std::size_t copy = 0; copy <= options_.replicas; ++copy) {
    for (std::size_t shard = 0; shard < shard_count(); ++shard) start_gossiping_node(shard);
  }
  for (std::size_t shard = 0; shard < shard_count(); ++shard) {
    const slot_range share = equal_share(shard);
    primary(shard).call({"CLUSTER", "ADDSLOTSRANGE", to_string(to_index(share.first)),
                         to_string(to_index(share.last))});
  }
  // Distinct epochs spare the nodes from settling collisions one by one.
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    nodes_[i]->call({"CLUSTER", "SET-CONFIG-EPOCH", to_string(i + 1)});
  }
  introduce_nodes();
  for (std::size_t shard = 0; shard < shard_count(); ++shard) attach_replicas(shard);
}

void cluster::start_gossiping_node(std::size_t shard) {
  server_options node = next_node(shard);
  if (!node.directory.empty() && std::filesystem::exists(node.directory / "nodes.conf")) {
    throw failure(options_.node.directory.string() +
                  " holds the files of another cluster: remove them, or use another directory");
  }
  node.config.insert(node.config.begin(),
                     {"cluster-node-timeout " + to_string(options_.node_timeout.count()),
                      "cluster-require-full-coverage no", "cluster-allow-replica-migration no",
                      "cluster-replica-validity-factor 0", "repl-ping-replica-period 1"});
  start_node(shard, std::move(node));
}

void cluster::introduce_nodes() {
  if (options_.node.engine.is_slotwise()) return;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (nodes_[i]->awake() && nodes_[j]->awake()) meet(*nodes_[i], *nodes_[j]);
    }
  }
}

void cluster::attach_replicas(std::size_t shard) {
  server& leader = primary(shard);
  for (std::size_t n = 0; n + 1 < copies(shard).size(); ++n) {
    server& follower = replica(shard, n);
    if (!eventually([&] { return knows(follower, leader); })) {
      throw failure(follower.address().to_string() + " could not reach its primary's cluster bus");
    }
    follower.call({"CLUSTER", "REPLICATE", leader.id()});
  }
}

std::vector<server*> cluster::nodes() const {
  std::vector<server*> all;
  all.reserve(nodes_.size());
  for (const auto& node : nodes_) all.push_back(node.get());
  return all;
}

std::string cluster::url() const {
  std::string text = options_.node.tls ? "valkeys://" : "valkey://";
  for (const auto& shard : shards_) text += shard.front()->address().to_string() + ',';
  text.pop_back();
  return text;
}

std::string cluster::zone_map() const {
  std::string text;
  for (const auto& node : nodes_) text += node->address().to_string() + '=' + node->zone() + ',';
  text.pop_back();
  return text;
}

void cluster::wait_until_ready(std::chrono::milliseconds limit) {
  std::string obstacle;
  auto next_introduction = std::chrono::steady_clock::now() + 300ms;
  const auto ready = [&] {
    obstacle = why_not_ready();
    if (!obstacle.empty() && std::chrono::steady_clock::now() >= next_introduction) {
      introduce_nodes();
      next_introduction = std::chrono::steady_clock::now() + 300ms;
    }
    return obstacle.empty();
  };
  if (!eventually(ready, limit)) throw failure("the cluster did not become ready: " + obstacle);
}

bool cluster::is_member(const server& node) const {
  return std::ranges::any_of(
      shards_, [&](const auto& members) { return std::ranges::count(members, &node) != 0; });
}

std::string cluster::why_not_ready() {
  if (auto flaw = keys_ ? adopt_members() : ""; !flaw.empty()) return flaw;
  std::optional<std::pair<decltype(owners_), decltype(shards_)>> agreed;
  for (const auto& node : nodes_) {
    if (!node->awake() || !is_member(*node)) continue;
    const std::string name = node->address().to_string();
    if (node->try_call({"CLUSTER", "INFO"}).field("cluster_state") != "ok") {
      return name + " says that the cluster is down";
    }
    if (auto flaw = flaw_in_role(*node); !flaw.empty()) return name + ' ' + flaw;
    for (const auto& other : nodes_) {
      if (other->awake() && is_member(*other) && !knows(*node, *other)) {
        return name + " does not know every node";
      }
    }
    if (auto flaw = adopt_layout(node->call({"CLUSTER", "SLOTS"})); !flaw.empty()) {
      return name + ' ' + flaw;
    }
    if (!agreed) agreed.emplace(owners_, shards_);
    if (agreed->first != owners_ || agreed->second != shards_) {
      return name + " disagrees with another node about the slots";
    }
  }
  return agreed ? "" : "no node is running";
}

// Takes roles and owners from a reply to CLUSTER SLOTS, and says what is wrong with it, if
// anything.
std::string cluster::adopt_layout(const admin_reply& slots) {
  owners_.resize(slot_count);
  std::size_t covered = 0;
  for (const admin_reply& entry : slots.elements) {
    const auto is_primary = [&](const server* node) { return node->id() == entry[2][2].text; };
    const auto shard = std::ranges::find_if(
        shards_, [&](const auto& members) { return std::ranges::any_of(members, is_primary); });
    covered += entry[1].integer - entry[0].integer + 1;
    // An operator may have added nodes of their own, and etcd has vouched for those.
    if (shard == shards_.end() && keys_) continue;
    if (shard == shards_.end()) return "lists a stranger as a primary";
    std::iter_swap(shard->begin(), std::ranges::find_if(*shard, is_primary));
    if (!shard->front()->awake()) return "lists a primary that is not running";
    for (server* copy : *shard) {
      if (copy->awake() && !lists(entry, *copy, options_.node.engine.lists_zones())) {
        return "omits " + copy->address().to_string() + " or its zone";
      }
    }
    std::fill(owners_.begin() + entry[0].integer, owners_.begin() + entry[1].integer + 1,
              shard - shards_.begin());
  }
  return covered == slot_count ? "" : "knows no owner for some slots";
}

void cluster::release() noexcept {
  for (const auto& node : nodes_) node->release();
  if (etcd_) etcd_->release();
}

}  // namespace slotwise::local
