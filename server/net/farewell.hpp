// Warning the clients of a primary that is about to stop.
#pragma once

#include <chrono>
#include <optional>

#include "server/net/limits.hpp"
#include "server/net/worker_pool.hpp"

namespace slotwise::server {

/// A client that sends nothing after a handover gets no redirect. Losing its connection makes it
/// fetch a new map too, and until it has one the port is still open. For the main thread.
class farewell {
public:
  farewell(const node_state& node, worker_pool& workers) : node_(node), workers_(workers) {}

  void tick() {
    if (said_ || !node_.leaving() || node_.cluster.place() == node_place::primary) return;
    const auto now = std::chrono::steady_clock::now();
    if (!due_) due_ = now + limits::quiet_time;
    said_ = now >= *due_;
    if (said_) workers_.close_quiet_clients();
  }

private:
  const node_state& node_;
  worker_pool& workers_;
  std::optional<std::chrono::steady_clock::time_point> due_;
  bool said_ = false;
};

}  // namespace slotwise::server
