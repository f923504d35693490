// Weighing one client without connections, and one with a connection to every primary.
#include "sim/scale/footprint.hpp"

#include "sim/model/client.hpp"
#include "sim/scale/fleet.hpp"

namespace slotwise::sim {

footprint measure_footprint() {
  constexpr std::size_t burst = 24;
  world surroundings(1);
  cluster servers(surroundings, large_cluster);
  client unconnected(servers, seeded_options());
  client connected(servers, seeded_options());
  unconnected.engine().connect(nullptr);
  for (std::size_t shard = 0; shard < large_cluster.shards; ++shard) {
    const auto get = cmd::call("GET", key_in(servers.first_slot_of(shard)));
    for (std::size_t i = 0; i < burst; ++i) connected.submit(get, [](const auto& /*outcome*/) {});
  }
  surroundings.run_for(5s);

  footprint found;
  for (const node_stats& node : connected.read_stats().nodes) found.connections += node.connections;
  found.unconnected_bytes = unconnected.weigh_by_destroying();
  found.idle_connection_bytes = (connected.weigh_by_destroying() - found.unconnected_bytes) /
                                std::max<std::size_t>(found.connections, 1);
  return found;
}

}  // namespace slotwise::sim
