// Choosing and closing the clients that hold the most memory.
#include "server/net/client_eviction.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include "server/commands/client_state.hpp"
#include "server/net/memory_charge.hpp"
#include "server/node/worker_counters.hpp"

namespace slotwise::server {
namespace {

std::set<std::uint64_t> choose_victims(std::uint64_t limit_bytes, worker_set& workers) {
  std::vector<std::tuple<bool, std::size_t, std::uint64_t>> holders;  // The last go first.
  std::uint64_t total_bytes = 0;
  workers.visit_all([&](worker_view& view) {
    for (const commands::client_state* client : view.clients) {
      const std::size_t bytes = client->memory().total_bytes;
      if (bytes < memory_charge::unit_bytes) continue;
      holders.emplace_back(!client->no_evict, bytes, client->id);
      total_bytes += bytes;
    }
  });
  std::ranges::sort(holders);

  std::set<std::uint64_t> victims;
  for (; total_bytes > limit_bytes; holders.pop_back()) {
    const auto [evictable, bytes, id] = holders.back();
    total_bytes -= bytes;
    victims.insert(id);
  }
  return victims;
}

}  // namespace

void evict_clients(node_state& node, worker_set& workers) {
  const std::uint64_t limit_bytes = node.config.client_memory_bytes;
  if (node.client_memory_bytes <= limit_bytes) return;
  const std::set<std::uint64_t> victims = choose_victims(limit_bytes, workers);
  workers.visit_all([&](worker_view& view) {
    for (commands::client_state* client : view.clients) {
      // One that has read its replies since it was chosen would give nothing back.
      if (!victims.contains(client->id) || client->memory().total_bytes < memory_charge::unit_bytes)
        continue;
      log::refusal("eviction", "closing client " + client->peer.to_string() + ", which holds " +
                                   std::to_string(client->memory().total_bytes) +
                                   " bytes: all clients together are over the " +
                                   std::to_string(limit_bytes) + " of --client-memory");
      ++view.counters.evicted_connections;
      client->disconnect();
    }
  });
}

}  // namespace slotwise::server
