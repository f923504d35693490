// How a node stands with etcd, for INFO and the metrics.
#pragma once

#include <cstdint>
#include <string>

namespace slotwise::server {

struct meta_stats {
  std::string endpoint;
  std::string problem;

  std::uint64_t reachable = 0;
  std::uint64_t lease_held = 0;
  std::uint64_t controller = 0;
  std::uint64_t revision = 0;
  std::uint64_t term = 0;
  std::uint64_t failovers_under_way = 0;
  std::uint64_t promotions = 0;
  std::uint64_t demotions = 0;
  std::uint64_t leases_lost = 0;
  std::uint64_t failed_requests = 0;
  std::uint64_t endpoint_changes = 0;
};

}  // namespace slotwise::server
