// Random choices, so that a fleet of clients spreads its queries over the cluster.
#include "core/refresh_sources.hpp"

#include <algorithm>

namespace slotwise::core {
namespace {

// Not std::shuffle, whose order differs between libraries: a seed must replay.
template <class T>
void shuffle(std::vector<T>& items, context& shared) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[shared.random_below(left)]);
  }
}

}  // namespace

std::vector<node*> pick_sources(context& shared, const routing_table& table, source_wishes wishes) {
  std::vector<node*> left = table.members();
  shuffle(left, shared);
  std::vector<node*> picked;
  const auto pick = [&](std::size_t count, auto suits) {
    for (node*& each : left) {
      if (count == 0) return;
      if (each == nullptr || !suits(*each)) continue;
      picked.push_back(std::exchange(each, nullptr));
      --count;
    }
  };
  const auto fit = [&](const node& each) {
    return each.healthy() && (wishes.avoid == nullptr || each.info().endpoint != *wishes.avoid);
  };
  // In a large cluster, clients may all be connected to the same few hot shards. A new connection
  // to any node at all costs less than sending every query there.
  if (wishes.look_further || table.members().size() > shared.settings.eager_nodes) pick(3, fit);
  pick(3, [&](const node& each) { return fit(each) && each.connected(); });
  pick(3, fit);
  pick(2, [](const node& each) { return each.state() != node_state::open; });
  return picked;
}

std::vector<address> pick_seeds(context& shared, const routing_table& table) {
  std::vector<address> seeds = shared.settings.seeds;
  for (const auto& server : shared.settings.ketama.servers) seeds.push_back(server.endpoint);
  std::ranges::sort(seeds);
  seeds.erase(std::ranges::unique(seeds).begin(), seeds.end());
  std::erase_if(seeds, [&](const address& seed) {
    const node* known = table.find(seed);
    return known != nullptr && known->kept() && known->state() == node_state::open &&
           !known->replaced();
  });
  shuffle(seeds, shared);
  return seeds;
}

}  // namespace slotwise::core
