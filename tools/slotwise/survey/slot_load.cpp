// Turning the slots' counters into rates.
#include "survey/slot_load.hpp"

#include <algorithm>

#include "seconds.hpp"

namespace slotwise::program {
namespace {

void add_rates(const surveyed_node& before, const surveyed_node& after,
               std::vector<std::optional<slot_load>>& loads) {
  if (!before.slots || !before.info || !after.info) return;
  const double seconds = in_seconds(after.info->arrived - before.info->arrived);
  const auto rate = [&](std::optional<std::uint64_t> from, std::optional<std::uint64_t> to) {
    return from && to ? static_cast<double>(rise(*from, *to)) / seconds : 0;
  };
  for (const slot_figures& now : *after.slots) {
    const auto then = std::ranges::lower_bound(*before.slots, now.slot, {}, &slot_figures::slot);
    if (then == before.slots->end() || then->slot != now.slot) continue;
    slot_load& load = loads[to_index(now.slot)].value();
    load.cpu_percent += rate(then->cpu_usec, now.cpu_usec) / 1e4;
    load.network_bytes_per_second += rate(then->network_bytes, now.network_bytes);
  }
}

}  // namespace

std::vector<slot_load> slot_loads(const survey& before, const survey& after) {
  std::vector<std::optional<slot_load>> by_slot(slot_count);
  for (const surveyed_node& node : after.nodes) {
    if (!node.slots) continue;
    for (const slot_figures& figures : *node.slots) {
      auto& load = by_slot[to_index(figures.slot)];
      if (!load) {
        load = {figures.slot, node.shard, figures.keys.value_or(0), figures.bytes.value_or(0)};
      }
    }
    if (const surveyed_node* earlier = before.find(node.endpoint)) {
      add_rates(*earlier, node, by_slot);
    }
  }
  std::vector<slot_load> loads;
  for (const auto& load : by_slot) {
    if (load) loads.push_back(*load);
  }
  return loads;
}

std::string why_no_slot_costs(const survey& taken) {
  if (auto refusal = taken.refusal_of("CLUSTER SLOT-STATS"); !refusal.empty()) return refusal;
  const auto uncounted = std::ranges::find_if(taken.nodes, [](const surveyed_node& node) {
    return node.slots && !node.slots->empty() && !node.slots->front().cpu_usec;
  });
  if (uncounted == taken.nodes.end()) return {};
  return uncounted->name() + " does not count them: CONFIG SET cluster-slot-stats-enabled yes";
}

}  // namespace slotwise::program
