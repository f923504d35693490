// Whether the data and the commands are more than some node can bear.
#include <algorithm>
#include <map>

#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>

#include "doctor/checks.hpp"
#include "terminal.hpp"

namespace slotwise::program::doctor {
namespace {

// Below these a slot is harmless, however little the others hold.
constexpr std::uint64_t large_slot_keys = 10'000;
constexpr std::uint64_t large_slot_bytes = std::uint64_t{64} << 20U;

/// From what `figure` of one slot it unbalances a shard: `share` of a shard's even part, and far
/// more than slots have on average.
template <class Figure>
double outsize(const evidence& seen, Figure slot_load::* figure, double share) {
  double total = 0;
  for (const slot_load& load : seen.slots) total += static_cast<double>(load.*figure);
  return total * std::max(share / static_cast<double>(seen.after.shard_count), 10.0 / slot_count);
}

std::string how_to_list(hash_slot slot) {
  return fmt::format("`CLUSTER GETKEYSINSLOT {} 20` on its primary shows its keys", to_index(slot));
}

std::string cure_for_slow(const std::string& command) {
  if (command == "KEYS") return "Use SCAN, which works in small steps";
  if (command.starts_with("FLUSH")) return "Add ASYNC";
  if (command == "DEL") return "Use UNLINK, or delete fewer keys at once";
  if (command.starts_with("EVAL") || command.starts_with("FCALL")) {
    return "Have the script do less in one call";
  }
  return "Take large values in parts, as with HSCAN, or split them; `slotwise top --keys` shows "
         "which. If they are small, the node was short of CPU or its disk was slow";
}

}  // namespace

verdict check_disks(const evidence& seen) {
  verdict found{.gap = seen.after.refusal_of("INFO")};
  for (const surveyed_node& node : seen.after.nodes) {
    if (!node.info || !node.info->fails_to_write()) continue;
    found.findings.push_back({introduce(node) + " cannot write to its disk",
                              "Its log has the cause. Make room or replace the disk; a "
                              "slotwise-server must then be restarted"});
  }
  return found;
}

verdict check_space(const evidence& seen) {
  verdict found{.gap = seen.after.refusal_of("INFO")};
  for (const surveyed_node& node : seen.after.nodes) {
    if (!node.info || node.role != node_role::primary) continue;
    const space_use space = node.info->space();
    if (space.limit_bytes == 0 || space.percent() < seen.limits.full_percent) continue;
    const key_counts keys = node.info->keys();
    const std::uint64_t lasting = keys.all - std::min(keys.all, keys.expiring);
    // A cache is meant to be full, so long as it has enough keys that it may evict.
    const std::string_view policy = node.info->field("maxmemory_policy");
    if (policy.starts_with("allkeys-")) continue;
    if (policy.starts_with("volatile-") && 2 * lasting < keys.all) continue;
    found.findings.push_back(
        {fmt::format("{} is at {:.0f}% of its limit of {}, where it will refuse writes; {} of its "
                     "{} have no TTL",
                     introduce(node), space.percent(), proto::format_size(space.limit_bytes),
                     lasting, counted(keys.all, "key")),
         node.info->is_slotwise()
             ? "Give keys a TTL, raise --capacity, add a shard, or use --when-full evict"
             : "Give keys a TTL, raise maxmemory, add a shard, or use maxmemory-policy "
               "allkeys-lru"});
  }
  return found;
}

verdict check_hot_slots(const evidence& seen) {
  if (!seen.after.clustered) return {};
  verdict found{.gap = why_no_slot_costs(seen.after)};
  const double hot = std::max(seen.limits.hot_percent, outsize(seen, &slot_load::cpu_percent, 0.5));
  for (const slot_load& load : seen.slots) {
    if (load.cpu_percent <= hot) continue;
    found.findings.push_back(
        {fmt::format("slot {} of shard {} takes {:.1f}% of a core, far more than its share",
                     to_index(load.slot), load.shard, load.cpu_percent),
         how_to_list(load.slot) +
             ". Read them from replicas, split them over several slots, or move the shard's other "
             "slots away, as `slotwise cluster rebalance --by cpu` does"});
  }
  return found;
}

verdict check_large_slots(const evidence& seen) {
  if (!seen.after.clustered) return {};
  verdict found{.gap = seen.slots.empty() ? "no node tells what its slots hold" : ""};
  const double many = std::max<double>(large_slot_keys, outsize(seen, &slot_load::keys, 0.1));
  const double much = std::max<double>(large_slot_bytes, outsize(seen, &slot_load::bytes, 0.1));
  for (const slot_load& load : seen.slots) {
    if (static_cast<double>(load.keys) < many && static_cast<double>(load.bytes) < much) continue;
    found.findings.push_back(
        {fmt::format("slot {} of shard {} holds {}{}, far more than its share", to_index(load.slot),
                     load.shard, counted(load.keys, "key"),
                     load.bytes == 0 ? "" : " in " + proto::format_size(load.bytes)),
         how_to_list(load.slot) +
             ". A slot cannot be divided: use a finer {hash tag}, or split large values"});
  }
  return found;
}

verdict check_slow_commands(const evidence& seen) {
  struct record {
    std::size_t times = 0;
    const slow_command* worst = nullptr;
    const surveyed_node* node = nullptr;
  };
  std::map<std::string, record> by_name;
  for (const surveyed_node& node : seen.after.nodes) {
    if (!node.slow_commands) continue;
    const auto now = node.info ? node.info->time() : std::chrono::system_clock::now();
    for (const slow_command& entry : *node.slow_commands) {
      // KEYS grows with the data set, so it is worth stopping before it is slow.
      if (entry.took < seen.limits.slow && entry.name != "KEYS") continue;
      if (now - entry.when > seen.limits.since) continue;
      record& kept = by_name[entry.name];
      if (++kept.times == 1 || entry.took > kept.worst->took) kept = {kept.times, &entry, &node};
    }
  }
  verdict found{.gap = seen.after.refusal_of("SLOWLOG")};
  for (const auto& [name, kept] : by_name) {
    const auto slot = kept.worst->slot;
    found.findings.push_back(
        {fmt::format("{} was slow {} in the last {}; the worst took {} on {}{}, for {}", name,
                     counted(kept.times, "time"), format_duration(seen.limits.since),
                     format_duration(kept.worst->took), kept.node->name(),
                     slot ? fmt::format(" in slot {}", to_index(*slot)) : "", kept.worst->client()),
         cure_for_slow(name)});
  }
  return found;
}

}  // namespace slotwise::program::doctor
