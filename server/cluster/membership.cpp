// Swaps one view of the cluster for the next, from the topology file or as it is published.
#include "server/cluster/membership.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "server/cluster/text_file.hpp"

namespace slotwise::server {
namespace {

constexpr std::size_t max_topology_bytes = std::size_t{16} << 20U;

std::shared_ptr<const cluster_view> load_view(const std::string& file, const node_identity& self,
                                              cluster_epoch least) try {
  cluster_description cluster = parse_description(read_text_file(file, max_topology_bytes));
  if (cluster.epoch < least) {
    throw topology_error(
        fmt::format("epoch: {} is older than the {} in use: to go back, give it a higher epoch",
                    to_number(cluster.epoch), to_number(least)));
  }
  return std::make_shared<const cluster_view>(std::move(cluster), self);
} catch (const std::runtime_error& failure) {
  throw topology_error(fmt::format("topology file {}: {}", proto::readable(file), failure.what()));
}

}  // namespace

membership::membership(node_identity self, std::string file, bool published)
    : self_(std::move(self)), file_(std::move(file)), published_(published) {
  show(file_.empty() ? view_without_file() : load_view(file_, self_, cluster_epoch{0}));
}

std::shared_ptr<const cluster_view> membership::view_without_file() const {
  if (!published_) return std::make_shared<const cluster_view>(self_);
  return std::make_shared<const cluster_view>(cluster_description{.epoch = cluster_epoch{0}}, self_,
                                              node_place::unknown);
}

std::shared_ptr<const cluster_view> membership::view() const {
  const std::scoped_lock lock(mutex_);
  return view_;
}

node_info membership::self() const {
  const auto shown = view();
  const node_info& me = shown->myself();
  return me;
}

void membership::adopt_store_id(const std::string& id) {
  if (named_) return;
  self_.id.text = id;
  show(view_without_file());
  named_ = true;
}

void membership::reload() {
  const auto count = [this](bool refused) {
    const std::scoped_lock lock(mutex_);
    ++(refused ? reloads_.refused : reloads_.accepted);
    reloads_.last_refused = refused;
  };
  try {
    show(load_view(file_, self_, view()->description().epoch));
  } catch (const topology_error&) {
    count(true);
    throw;
  }
  count(false);
}

reload_history membership::reloads() const {
  const std::scoped_lock lock(mutex_);
  return reloads_;
}

void membership::show_health(const std::map<std::string, node_health>& by_id) {
  const auto shown = view();
  const auto health_for = [&](const node_description& node) {
    const auto found = by_id.find(node.id.text);
    return found == by_id.end() ? node_health::online : found->second;
  };
  const auto is_right = [&](const auto& node) { return node.health == health_for(node); };
  if (std::ranges::all_of(shown->my_shard().nodes, is_right)) return;

  cluster_description cluster = shown->description();
  for (shard_description& shard : cluster.shards) {
    for (node_description& node : shard.nodes) node.health = health_for(node);
  }
  show(std::make_shared<const cluster_view>(std::move(cluster), shown->myself(), shown->place()));
}

void membership::publish(cluster_description cluster) {
  show(std::make_shared<const cluster_view>(std::move(cluster), self_, node_place::spare));
}

void membership::show(std::shared_ptr<const cluster_view> next) {
  const tie to_its_slots = next->place() == node_place::primary ? tie::owned : tie::copied;
  // Under the lock, so that a worker that finds a slot gone is then given the view that says where.
  const std::scoped_lock lock(mutex_);
  view_.swap(next);
  holds_all_ = view_->my_shard().slot_total() == slot_count;
  place_ = view_->place();
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    ties_[slot].store(view_->holds(static_cast<hash_slot>(slot)) ? to_its_slots : tie::none,
                      std::memory_order_release);
  }
  ++views_;
}

}  // namespace slotwise::server
