// Loads the topology file, and swaps one view of the cluster for the next.
#include "server/cluster/membership.hpp"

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

membership::membership(node_identity self, std::string file)
    : self_(std::move(self)), file_(std::move(file)) {
  publish(file_.empty() ? std::make_shared<const cluster_view>(self_)
                        : load_view(file_, self_, cluster_epoch{0}));
}

std::shared_ptr<const cluster_view> membership::view() const {
  const std::scoped_lock lock(mutex_);
  return view_;
}

void membership::adopt_store_id(const std::string& id) {
  if (!file_.empty() || !self_.id.empty()) return;
  node_identity named = self_;
  named.id.text = id;
  publish(std::make_shared<const cluster_view>(named));
}

void membership::reload() {
  const auto count = [this](bool refused) {
    const std::scoped_lock lock(mutex_);
    ++(refused ? reloads_.refused : reloads_.accepted);
    reloads_.last_refused = refused;
  };
  try {
    publish(load_view(file_, self_, view()->description().epoch));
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

void membership::publish(std::shared_ptr<const cluster_view> next) {
  // Under the lock, so that a worker that finds a slot gone is then given the view that says where.
  const std::scoped_lock lock(mutex_);
  view_.swap(next);
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    owned_[slot].store(view_->owns(static_cast<hash_slot>(slot)), std::memory_order_relaxed);
  }
}

}  // namespace slotwise::server
