// Large clusters and large fleets: what can be counted. `slotwise-sim scale` measures CPU time.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "sim/model/client.hpp"
#include "sim/scale/fleet.hpp"
#include "sim/scale/footprint.hpp"

namespace slotwise::sim {
namespace {

TEST(two_thousand_nodes, take_little_memory) {
  const footprint memory = measure_footprint();
  EXPECT_GT(memory.unconnected_bytes, 2000 * sizeof(node_info));  // Or the scales are broken.
  EXPECT_LT(memory.unconnected_bytes, 10U << 20U);
  EXPECT_EQ(memory.connections, large_cluster.shards);
  EXPECT_LT(memory.idle_connection_bytes, 16U << 10U);
}

void expect_to_ride_out(outage what) {
  const fleet_report found = run_fleet(50, what);
  EXPECT_GT(found.other_calls_failed, 0);
  EXPECT_GT(found.surviving_calls, 0);
  EXPECT_EQ(found.surviving_calls_failed, 0);
  EXPECT_LE(found.most_queries_in_a_second, 3);  // Twenty times the clients may make 20.
  EXPECT_LE(found.converged_after.value_or(1h), 30s);
}

TEST(fleet, rides_out_the_crash_of_499_primaries) { expect_to_ride_out(outage::primaries); }
TEST(fleet, rides_out_the_loss_of_a_zone) { expect_to_ride_out(outage::zone); }

TEST(fleet, neither_dials_nor_refreshes_in_step) {
  constexpr std::size_t size = 2000;
  world surroundings(1);
  cluster servers(surroundings, {.shards = 3, .copies = 2});
  std::deque<client> clients;
  while (clients.size() < size) {
    clients.emplace_back(servers, seeded_options()).engine().connect(nullptr);
  }
  surroundings.run_for(2s);

  const time_point crash = surroundings.now();
  servers.at(0).set({.down = true});
  surroundings.run_for(400ms);

  std::vector<time_point> queries;
  for (const server& each : servers.servers()) {
    queries.insert(queries.end(), each.topology_queries.begin(), each.topology_queries.end());
  }
  std::ranges::sort(queries);
  for (const auto& times : {servers.at(0).dials, queries}) {
    EXPECT_GE(most_within(times, 1s, crash), size);
    EXPECT_LT(most_within(times, 5ms, crash), size / 4);
  }
}

}  // namespace
}  // namespace slotwise::sim
