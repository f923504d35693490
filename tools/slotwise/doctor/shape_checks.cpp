// Whether clients can reach every slot, and whether they still could after the loss of a zone.
#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include <fmt/core.h>

#include "cluster/names.hpp"
#include "doctor/checks.hpp"

namespace slotwise::program::doctor {
namespace {

using control::slot_set;

std::string cure_for_silence(const error& failure) {
  if (failure.kind() == errc::auth_failed) return "Give all nodes the same users and passwords";
  if (failure.kind() == errc::tls_failed) {
    return "Give it a valid certificate for the address that it announces";
  }
  return "If it is down or frozen, restart it. If it runs, clients cannot dial the address that "
         "it announces: open the firewall, or correct --announce-address (cluster-announce-ip and "
         "cluster-announce-port on Valkey and Redis)";
}

/// A node's word counts for its own slots, and for those of nodes that gave no word.
slot_set unserved_slots(const survey& taken) {
  std::set<std::string> heard;
  for (const surveyed_node& node : taken.nodes) {
    if (node.owners) heard.insert(node.id.text);
  }
  if (heard.empty()) return {};
  slot_set served;
  for (const surveyed_node& node : taken.nodes) {
    if (!node.owners) continue;
    for (const auto& [id, slots] : node.owners->by_id) {
      if (id == node.id.text || !heard.contains(id)) served = control::joined(served, slots);
    }
  }
  return control::without(every_slot(), served);
}

slot_set disputed_slots(const slot_owners& a, const slot_owners& b) {
  slot_set disputed;
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [id, slots] : one->by_id) {
      const auto same = other->by_id.find(id);
      disputed = control::joined(
          disputed, same == other->by_id.end() ? slots : control::without(slots, same->second));
    }
  }
  return disputed;
}

struct party {
  const slot_owners* opinion = nullptr;
  std::vector<std::string> nodes;
};

/// The largest first.
std::vector<party> parties_in(const survey& taken) {
  std::vector<party> parties;
  for (const surveyed_node& node : taken.nodes) {
    if (!node.owners) continue;
    auto own = std::ranges::find_if(parties, [&](auto& it) { return *it.opinion == *node.owners; });
    if (own == parties.end()) own = parties.insert(own, {&*node.owners});
    own->nodes.push_back(node.name());
  }
  std::ranges::sort(parties, std::greater(), [](const party& it) { return it.nodes.size(); });
  return parties;
}

/// A silent node may have a zone that it cannot tell.
std::string missing_zones(const survey& taken) {
  const auto bare = std::ranges::find_if(
      taken.nodes, [](const surveyed_node& node) { return node.zone.empty() && !node.silence; });
  if (bare == taken.nodes.end() || taken.nodes.size() == 1) return {};
  return bare->name() + " announces no zone: give it one, or add zones=HOST=ZONE,... to the URL";
}

std::size_t zone_count(const survey& taken) {
  std::set<std::string> zones;
  for (const surveyed_node& node : taken.nodes) {
    if (!node.zone.empty()) zones.insert(node.zone);
  }
  return zones.size();
}

}  // namespace

verdict check_reach(const evidence& seen) {
  verdict found;
  for (const surveyed_node& node : seen.after.nodes) {
    if (!node.silence) continue;
    // The first failure tells more than the open breaker that it leads to.
    const surveyed_node* earlier = seen.before.find(node.endpoint);
    const error& failure =
        earlier != nullptr && earlier->silence ? *earlier->silence : *node.silence;
    found.findings.push_back(
        {fmt::format("{} does not answer: {}", introduce(node), failure.cause()),
         cure_for_silence(failure)});
  }
  return found;
}

slot_set every_slot() { return {{hash_slot{0}, static_cast<hash_slot>(slot_count - 1)}}; }

finding uncovered(const slot_set& slots) {
  return {fmt::format("no node serves {}: {}", counted(control::size_of(slots), "slot"),
                      slots_in_brief(slots)),
          "Give them to a shard: with `slotwise cluster create` or in the topology file, or on "
          "Valkey and Redis with `valkey-cli --cluster fix`"};
}

verdict check_coverage(const evidence& seen) {
  verdict found{.gap = seen.after.refusal_of("CLUSTER SLOTS")};
  const slot_set slots =
      control::shared_by(unserved_slots(seen.before), unserved_slots(seen.after));
  if (!slots.empty()) found.findings.push_back(uncovered(slots));
  return found;
}

verdict check_agreement(const evidence& seen) {
  verdict found{.gap = seen.after.refusal_of("CLUSTER SLOTS")};
  const std::vector<party> earlier = parties_in(seen.before);
  slot_set disputed_before;
  for (const party& each : earlier) {
    disputed_before =
        control::joined(disputed_before, disputed_slots(*earlier[0].opinion, *each.opinion));
  }
  const std::vector<party> parties = parties_in(seen.after);
  for (const party& each : parties) {
    const slot_set slots =
        control::shared_by(disputed_before, disputed_slots(*parties[0].opinion, *each.opinion));
    if (slots.empty()) continue;
    found.findings.push_back(
        {fmt::format("the map of {} differs from that of {} in {}: {}", some_of(each.nodes),
                     some_of(parties[0].nodes), counted(control::size_of(slots), "slot"),
                     slots_in_brief(slots)),
         "See that they can reach etcd, or have the same topology file. On Valkey and Redis, see "
         "that the cluster bus is open, and run `valkey-cli --cluster fix`"});
  }
  return found;
}

verdict check_replicas(const evidence& seen) {
  verdict found{.gap = seen.after.refusal_of("CLUSTER NODES")};
  for (const absent_node& node : seen.after.absent) {
    std::string cure = "Wait for its sync to end. If it never does, its log says why";
    if (node.failed) {
      cure = fmt::format(
          "Start it again. If it is gone for good, replace it and remove it: `slotwise cluster "
          "remove-node {}`, or on Valkey and Redis `CLUSTER FORGET {}`",
          node.address, node.id);
    }
    found.findings.push_back({describe(node), std::move(cure)});
  }
  for (const surveyed_node& node : seen.after.nodes) {
    if (!node.info || node.info->replication_trouble().empty()) continue;
    found.findings.push_back(
        {fmt::format("{} {}", introduce(node), node.info->replication_trouble()),
         "See that it can reach its primary and log in there; its log says what fails"});
  }
  return found;
}

verdict check_copies_by_zone(const evidence& seen) {
  verdict found{.gap = missing_zones(seen.after)};
  std::vector<std::map<std::string, std::vector<std::string>>> shards(seen.after.shard_count);
  for (const surveyed_node& node : seen.after.nodes) {
    shards[node.shard][node.zone].push_back(node.name());
  }
  const std::size_t zones = zone_count(seen.after);
  for (std::size_t shard = 0; shard < shards.size(); ++shard) {
    const auto& copies = shards[shard];
    // With more copies than there are zones, some must share.
    if (copies.contains("") || (copies.size() > 1 && copies.size() == zones)) continue;
    for (const auto& [zone, nodes] : copies) {
      if (nodes.size() < 2) continue;
      found.findings.push_back(
          {fmt::format("{} copies of shard {} are in zone {}{}: {}", nodes.size(), shard, zone,
                       copies.size() == 1 ? ", and it has no others" : "", some_of(nodes)),
           "Add a replica in another zone, and then remove one of these"});
    }
  }
  return found;
}

verdict check_primaries_by_zone(const evidence& seen) {
  verdict found{.gap = missing_zones(seen.after)};
  std::map<std::string, std::size_t> primaries;
  for (const surveyed_node& node : seen.after.nodes) {
    if (node.role == node_role::primary && !node.zone.empty()) ++primaries[node.zone];
  }
  const std::size_t all = seen.after.shard_count;
  const std::size_t zones = zone_count(seen.after);
  for (const auto& [zone, count] : primaries) {
    const std::size_t fair = (all + zones - 1) / zones;
    if (2 * count <= all || count <= fair) continue;
    found.findings.push_back(
        {fmt::format("zone {} has {} of the {} primaries, which would all fail at once", zone,
                     count, all),
         fmt::format("Hand {} over to other zones: `slotwise cluster failover --to REPLICA`, or "
                     "CLUSTER FAILOVER on a replica of Valkey or Redis",
                     counted(count - fair, "shard"))});
  }
  return found;
}

}  // namespace slotwise::program::doctor
