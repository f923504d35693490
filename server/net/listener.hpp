// Accepts clients on a thread of its own, and hands them to the workers.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <thread>

#include "server/disk/unique_fd.hpp"
#include "server/net/tls_acceptor.hpp"
#include "server/net/worker_pool.hpp"

namespace slotwise::server {

/// Throws `std::runtime_error` with the cause and the cure.
disk::unique_fd listen_on(const settings& config);

/// Raises the limit on open files as far as it may, and lowers `max_clients` to what then fits.
void fit_clients_to_open_files(node_state& node, std::size_t workers);

class listener {
public:
  listener(disk::unique_fd socket, node_state& node, tls_acceptor& tls, worker_pool& workers);

  /// Connections are refused from here on.
  ~listener();

private:
  void run();
  void accept_one();
  void admit(disk::unique_fd socket);
  void turn_away(disk::unique_fd socket);

  disk::unique_fd socket_;
  node_state& node_;
  tls_acceptor& tls_;
  worker_pool& workers_;
  disk::unique_fd spare_;  // Given up to turn a client away when no descriptor is left.
  std::uint64_t next_id_ = 1;
  std::atomic<bool> closing_{false};
  std::thread thread_;
};

}  // namespace slotwise::server
