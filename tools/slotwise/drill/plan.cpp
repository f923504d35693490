// Finds the nodes that a scenario's steps name.
#include "drill/plan.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <slotwise/options.hpp>

#include "terminal.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

std::string place_in(const std::vector<std::string>& places, std::size_t index) {
  return index < places.size() ? places[index] : "";
}

std::string why_no_target(const step& wanted, const topology& map) {
  if (wanted.shard) {
    return fmt::format("there is no shard {}: this cluster has 0 to {}", *wanted.shard,
                       map.shards().size() - 1);
  }
  if (wanted.node) {
    return fmt::format("there is no node {}: `slotwise topology` lists them",
                       escaped(wanted.node->to_string()));
  }
  std::set<std::string> zones;
  for (const shard& each : map.shards()) {
    for (const node_info& node : members_of(each)) zones.insert(escaped(node.zone));
  }
  zones.erase("");
  return fmt::format("no node is in the zone {}: {}", escaped(wanted.zone),
                     zones.empty() ? "add zones=ADDRESS=ZONE,... to the connection string"
                                   : fmt::format("this cluster has {}", fmt::join(zones, ", ")));
}

std::string target_text(const planned_step& planned) {
  const std::string first = planned.nodes.front().to_string();
  if (planned.shard) return fmt::format("Shard {} ({})", *planned.shard, first);
  if (planned.node) return "Node " + first;
  if (planned.zone.empty()) return "Every node";
  return fmt::format("Zone {} ({})", planned.zone, counted(planned.nodes.size(), "node"));
}

planned_step lay_out(const step& wanted, const topology& map, const std::string& place) {
  planned_step planned{wanted};
  planned.place = place;
  for (const shard& each : map.shards()) {
    for (const node_info& node : members_of(each)) {
      if (strikes(wanted, map, node)) planned.nodes.push_back(node.endpoint);
    }
  }
  if (planned.nodes.empty()) throw usage_error(place + why_no_target(wanted, map));
  planned.target = target_text(planned);
  planned.involved = planned.nodes;
  if (wanted.fault == "reshard") {
    planned.involved.push_back(map.shards()[borrower_of(*wanted.shard, map)].primary.endpoint);
  }
  for (std::size_t number = 0; number < map.shards().size(); ++number) {
    if (planned.involves(map.shards()[number].primary.endpoint)) planned.shards.push_back(number);
  }
  return planned;
}

/// Undoing one fault would undo the other, or find the node gone.
void require_apart(const planned_step& earlier, const planned_step& later) {
  if (!earlier.when.overlaps(later.when)) return;
  for (const address& node : later.involved) {
    if (!earlier.involves(node)) continue;
    throw usage_error(fmt::format("{}{} has the fault {} until {}: give this step a later \"at\"",
                                  later.place, escaped(node.to_string()), earlier.fault,
                                  format_duration(earlier.when.end)));
  }
}

}  // namespace

bool planned_step::involves(const address& member) const {
  return std::ranges::find(involved, member) != involved.end();
}

plan::plan(scenario wanted, topology cluster)
    : asked(std::move(wanted)), map(std::move(cluster)), is_target(map.shards().size()) {
  for (const step& each : asked.steps) {
    steps.push_back(lay_out(each, map, place_in(asked.step_places, steps.size())));
    for (const std::size_t number : steps.back().shards) is_target[number] = true;
  }
  std::ranges::sort(steps, {},
                    [](const step& each) { return std::pair(each.when.begin, each.when.end); });
  for (std::size_t later = 0; later < steps.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      require_apart(steps[earlier], steps[later]);
    }
  }
  if (asked.objectives.empty()) {
    const bool any_healthy = std::count(is_target.begin(), is_target.end(), false) != 0;
    asked.objectives.push_back(
        {any_healthy ? shard_group::healthy : shard_group::all, asked.faults()});
  }
}

void plan::require_watched_shards() const {
  for (std::size_t index = 0; const objective& goal : asked.objectives) {
    const std::string place = place_in(asked.objective_places, index++);
    bool watches = false;
    for (std::size_t number = 0; number < is_target.size(); ++number) {
      watches = watches || goal.covers(number, is_target[number]);
    }
    if (watches) continue;
    throw std::runtime_error(
        place + (goal.shards == shard_group::target
                     ? R"(no step strikes a primary, so no shard is a target: watch "all")"
                     : "no shard stays healthy: this needs at least two shards, one to strike and "
                       "one to watch, or else --no-load"));
  }
}

bool strikes(const step& wanted, const topology& map, const node_info& node) {
  if (wanted.shard) {
    return *wanted.shard < map.shards().size() && map.shards()[*wanted.shard].primary == node;
  }
  if (wanted.node) return node.endpoint == *wanted.node;
  return wanted.zone.empty() || node.zone == wanted.zone;
}

std::size_t borrower_of(std::size_t lender, const topology& map) {
  return (lender + 1) % map.shards().size();
}

std::vector<node_info> members_of(const shard& copies) {
  std::vector<node_info> members{copies.primary};
  members.insert(members.end(), copies.replicas.begin(), copies.replicas.end());
  return members;
}

const shard* shard_with(const address& node, const topology& map) {
  const auto found = std::ranges::find_if(map.shards(), [&](const shard& each) {
    return each.primary.endpoint == node ||
           std::ranges::count(each.replicas, node, &node_info::endpoint) != 0;
  });
  return found == map.shards().end() ? nullptr : &*found;
}

}  // namespace slotwise::program::drill
