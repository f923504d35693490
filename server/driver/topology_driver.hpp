// Carries out the director's decisions for a node that has a topology file.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "server/driver/director.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::server {

/// Belongs to the thread that reloads the file.
class topology_driver {
public:
  explicit topology_driver(node_state& node) noexcept : node_(node) {}

  /// Call it every few tens of milliseconds. Does nothing without a file.
  void tick();

private:
  using clock = std::chrono::steady_clock;
  struct inquiry;

  void ask(const std::vector<node_info>& peers);
  void give(direction& next);
  void explain(const std::string& waiting_for);
  void show_health(const cluster_view& view, const replication::status& status);

  node_state& node_;
  replication::orders given_;
  node_id primary_;
  std::map<std::string, std::shared_ptr<inquiry>> inquiries_;  // By the peer's id.
  clock::time_point log_wait_at_;
};

}  // namespace slotwise::server
