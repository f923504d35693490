// A cluster of slotwise-servers whose controller, on etcd, gives out roles and slots.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/cluster_keys.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <algorithm>

#include "server/control/placement.hpp"

namespace slotwise::local {
namespace {

using control::request_kind;

control::shard_plan plan_of(const std::vector<server*>& copies) {
  control::shard_plan plan{.id = slotwise::server::derived_id("shard of " + copies.front()->id()),
                           .primary = copies.front()->id()};
  for (std::size_t n = 1; n < copies.size(); ++n) plan.replicas.push_back(copies[n]->id());
  return plan;
}

std::string flaw_of(const control::cluster_state& state, const control::shard_record& shard) {
  const std::string name = state.info(shard.primary).endpoint.to_string();
  if (!state.primary_is_live(shard)) return "the primary " + name + " is not running";
  if (shard.failover != 0 || shard.handover) return name + " is being replaced";
  return {};
}

}  // namespace

std::filesystem::path etcd_directory_in(const std::filesystem::path& directory) {
  return directory / "etcd-0";
}

std::string cluster::meta() const { return etcd_ ? etcd_->urls() : ""; }

void cluster::form_on_etcd() {
  const std::size_t first = options_.node.port;
  etcd_ = std::make_unique<etcd>(etcd_options{
      .directory = options_.node.directory,
      .first_port = static_cast<std::uint16_t>(first == 0 ? 0 : first + etcd_port_offset),
      .detached = options_.node.detached});
  keys_ = std::make_unique<cluster_keys>(slotwise::etcd::parse_location(meta()),
                                         slotwise::etcd::credentials(), std::chrono::seconds(30));
  const control::cluster_state earlier = keys_->state();
  if (earlier.settings() != nullptr) require_same_shape(earlier.settings()->replicas);

  options_.node.flags.insert(options_.node.flags.end(), {"--meta", meta()});
  for (std::size_t copy = 0; copy <= options_.replicas; ++copy) {
    for (std::size_t shard = 0; shard < shard_count(); ++shard) start_node(shard, next_node(shard));
  }
  if (earlier.settings() == nullptr) {
    control::request_record request{.kind = request_kind::create};
    request.settings.replicas = static_cast<std::uint32_t>(options_.replicas);
    request.settings.lease =
        std::clamp(std::chrono::ceil<std::chrono::seconds>(options_.node_timeout),
                   control::min_lease, control::max_lease);
    for (std::size_t shard = 0; shard < shard_count(); ++shard) {
      request.shards.push_back(plan_of(copies(shard)));
      request.shards.back().slots = {equal_share(shard)};
    }
    await_registration();
    keys_->carry_out(request);
  }
  for (std::size_t n = 0; n < options_.spares; ++n) {
    nodes_.push_back(std::make_unique<server>(next_node_in(zone_of(n, 0))));
  }
}

// The nodes are known by their numbers, which give them their zones. Spares may be added.
void cluster::require_same_shape(std::size_t replicas) const {
  std::size_t count = 0;
  while (exists(options_.node.directory / ("node-" + std::to_string(count)))) ++count;
  const bool fits =
      count <= options_.node_count() && count + options_.spares >= options_.node_count();
  if (fits && replicas == options_.replicas) return;
  throw failure(options_.node.directory.string() + " holds the data of a cluster of " +
                std::to_string(count) + " nodes, with " + std::to_string(replicas) +
                " replicas a shard: ask for the same again, or use another directory");
}

void cluster::await_registration() {
  const bool registered = eventually([&] {
    const control::cluster_state state = keys_->state();
    return std::ranges::all_of(nodes_, [&](const auto& node) {
      return !node->awake() || state.current_report(node->id()) != nullptr;
    });
  });
  if (!registered) throw failure("the nodes did not reach etcd at " + meta());
}

// Takes the shards' members from etcd, since an operator may have changed them, and says what is
// unsettled there, if anything.
std::string cluster::adopt_members() {
  const control::cluster_state state = keys_->state();
  for (const std::string& id : shards_in_order(state)) {
    if (auto flaw = flaw_of(state, state.shards().at(id)); !flaw.empty()) return flaw;
    if (std::ranges::count(shard_ids_, id) == 0) shard_ids_.push_back(id);
  }
  std::map<std::string, std::vector<server*>, std::less<>> members;
  for (const auto& node : nodes_) {
    const std::string id(state.shard_of(node->id()));
    const auto* shard = find(state.shards(), id);
    const auto* replica = shard != nullptr ? shard->replica(node->id()) : nullptr;
    const bool behind = state.current_report(node->id()) == nullptr ||
                        control::is_settling(state, node->id()) ||
                        (replica != nullptr && replica->health != control::node_health::online);
    if (node->awake() && behind) return node->address().to_string() + " is not in sync yet";
    if (shard == nullptr) continue;
    auto& copies = members[id];
    copies.insert(replica != nullptr ? copies.end() : copies.begin(), node.get());
  }
  std::erase_if(shard_ids_, [&](const std::string& id) { return !members.contains(id); });
  shards_.clear();
  for (const std::string& id : shard_ids_) shards_.push_back(members[id]);
  return {};
}

cluster_keys& cluster::controller() const {
  if (!keys_) throw failure("a cluster on a topology file has no controller: install etcd-server");
  return *keys_;
}

void cluster::order_failover(const server& successor) {
  const std::string shard(controller().state().shard_of(successor.id()));
  controller().carry_out({.kind = request_kind::failover, .shard = shard, .node = successor.id()});
}

void cluster::order_move(std::vector<slot_range> slots, std::size_t to) {
  controller().carry_out({.kind = request_kind::move,
                          .shard = shard_ids_.at(to),
                          .slots = control::joined(std::move(slots))});
}

void cluster::order_new_shard(std::size_t shard) {
  cluster_keys& keys = controller();
  for (std::size_t copy = 0; copy <= options_.replicas; ++copy) start_node(shard, next_node(shard));
  await_registration();
  keys.carry_out({.kind = request_kind::add_shards, .shards = {plan_of(copies(shard))}});
}

void cluster::order_removal(std::size_t shard, std::size_t heir) {
  const control::cluster_state state = controller().state();
  const std::string id = shard_ids_.at(shard);
  if (const auto& slots = state.shards().at(id).slots; !slots.empty()) order_move(slots, heir);
  controller().carry_out({.kind = request_kind::remove_shard, .shard = id, .retire = true});
}

}  // namespace slotwise::local
