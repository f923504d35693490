// Forms a cluster, and tells when its nodes agree.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <algorithm>
#include <array>

namespace slotwise::local {
namespace {

using namespace std::chrono_literals;
using std::to_string;

void check(const cluster_options& options) {
  if (options.shards == 0 || options.shards > max_cluster_nodes ||
      options.replicas >= max_cluster_nodes ||
      options.shards * (options.replicas + 1) > max_cluster_nodes) {
    throw failure("a local cluster has from 1 to " + to_string(max_cluster_nodes) +
                  " nodes: change the number of shards or replicas");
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

bool is_unsynced_replica(server& node) {
  const admin_reply replication = node.call({"INFO", "replication"});
  return replication.field("role") != "master" && replication.field("master_link_status") != "up";
}

}  // namespace

cluster::cluster(cluster_options options) : options_(std::move(options)) {
  check(options_);
  shards_.resize(options_.shards);
  if (options_.node.engine.is_slotwise()) {
    form_from_file();
  } else {
    form_by_gossip();
  }
  wait_until_ready();
}

std::string cluster::zone_of(std::size_t shard, std::size_t copy) {
  constexpr std::array zones = {"az-a", "az-b", "az-c"};
  return zones[(shard + copy) % zones.size()];
}

slot_range cluster::equal_share(std::size_t shard) const {
  return {static_cast<hash_slot>(shard * slot_count / shard_count()),
          static_cast<hash_slot>((shard + 1) * slot_count / shard_count() - 1)};
}

server_options cluster::next_node(std::size_t shard) {
  const std::size_t number = nodes_started_++;
  server_options node = options_.node;
  node.clustered = true;
  node.zone = zone_of(shard, shards_[shard].size());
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

std::string cluster::why_not_ready() {
  std::optional<std::pair<decltype(owners_), decltype(shards_)>> agreed;
  for (const auto& node : nodes_) {
    if (!node->awake()) continue;
    const std::string name = node->address().to_string();
    if (node->try_call({"CLUSTER", "INFO"}).field("cluster_state") != "ok") {
      return name + " says that the cluster is down";
    }
    if (is_unsynced_replica(*node)) return name + " is not in sync with its primary";
    for (const auto& other : nodes_) {
      if (other->awake() && !knows(*node, *other)) return name + " does not know every node";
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
    covered += entry[1].integer - entry[0].integer + 1;
  }
  return covered == slot_count ? "" : "knows no owner for some slots";
}

void cluster::release() noexcept {
  for (const auto& node : nodes_) node->release();
}

}  // namespace slotwise::local
