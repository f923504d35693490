// The workers and their threads.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "server/disk/devices.hpp"
#include "server/net/arrival.hpp"
#include "server/node/node_state.hpp"
#include "server/node/worker_view.hpp"

namespace slotwise::server {

class worker;

/// For any thread but a worker's. Calls wait for the workers, unless they say otherwise.
class worker_pool final : public worker_set {
public:
  /// The workers serve at once, and answer LOADING until a store has been attached and loaded.
  worker_pool(node_state& node, std::size_t count);
  ~worker_pool();

  /// Both outlive the pool. Throws `disk::device_error`.
  void attach(storage::store& store, disk::device_set& devices);

  /// Gives a client to the worker that has the fewest. Does not wait.
  void adopt(arrival client);
  void count_refused_client();

  bool visit_all(const std::function<void(worker_view&)>& visit) override;

  /// From any thread, a worker's too. Runs `work` on that worker's, and does not wait.
  void post(std::size_t index, std::function<void()> work);
  void heed_gate(std::size_t index);  ///< On that worker's thread.

  void close_quiet_clients();

  /// Lets commands that have started finish and their replies leave, and ends all connections. No
  /// client may arrive any more.
  void drain();

  /// Cuts off any clients that are left, makes every write durable, and ends the threads.
  void stop();

  std::atomic<std::size_t> refused_clients{0};  ///< That are being told so now.

private:
  bool call_all(const std::function<void(worker&)>& work);
  void wait_for_all(const std::function<bool(worker&)>& condition,
                    std::chrono::steady_clock::time_point deadline);

  node_state& node_;
  std::vector<std::unique_ptr<worker>> workers_;
  std::vector<std::thread> threads_;
};

}  // namespace slotwise::server
