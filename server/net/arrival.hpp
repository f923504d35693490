// A client that has been accepted, on its way to a worker.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include <slotwise/address.hpp>

#include "server/net/transport.hpp"

namespace slotwise::server {

struct leave_seat {
  void operator()(std::atomic<std::size_t>* seated) const noexcept { --*seated; }
};

/// Counts as one in some number of clients for as long as it lasts.
using seat = std::unique_ptr<std::atomic<std::size_t>, leave_seat>;

inline seat take_seat(std::atomic<std::size_t>& seated) noexcept {
  ++seated;
  return seat(&seated);
}

inline constexpr std::string_view too_many_clients_error = "ERR max number of clients reached";

struct arrival {
  std::uint64_t id = 0;
  transport link;
  address peer;
  address local;
  bool refused = false;  ///< It is only to be told that there are too many clients.
  seat in_node;
  seat in_worker;
};

}  // namespace slotwise::server
