// The thread that keeps a node in a cluster whose state is in etcd.
#pragma once

#include <memory>
#include <thread>

#include "server/node/node_state.hpp"

namespace slotwise::server {

/// Runs `control::member` against etcd and the node's replication, from construction, which needs
/// the node's store. The thread waits for nothing but etcd and the clock: not for a worker, a disk
/// or the log, since a late keep-alive costs the node its place.
class etcd_driver {
public:
  explicit etcd_driver(node_state& node);
  ~etcd_driver();

  /// For the main thread, often. Writes the driver's log. Once the node has been asked to shut
  /// down, has it hand over and leave the cluster, and then stop serving.
  void tick();

private:
  class session;

  node_state& node_;
  std::unique_ptr<session> session_;
  std::jthread thread_;
};

}  // namespace slotwise::server
