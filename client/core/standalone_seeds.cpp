// Servers belong together if they share a replication id.
#include "core/standalone_seeds.hpp"

#include <algorithm>
#include <vector>

#include <slotwise/proto/text.hpp>
#include <slotwise/proto/topology_factory.hpp>

namespace slotwise::core {
namespace {

bool is_primary(const replication_report& report) {
  return proto::info_field(report.info, "role") != "slave";
}

std::string_view history_of(const replication_report& report) {
  return proto::info_field(report.info, "master_replid");
}

}  // namespace

topology standalone_topology(address primary, std::span<const address> replicas) {
  shard whole{.primary = {.endpoint = std::move(primary)},
              .slots = {{hash_slot{0}, static_cast<hash_slot>(slot_count - 1)}}};
  for (const address& replica : replicas) whole.replicas.push_back({.endpoint = replica});
  return proto::topology_factory::standalone(std::move(whole));
}

result<topology> join_standalone_seeds(std::span<const replication_report> reports) {
  const auto primary = std::ranges::find_if(reports, is_primary);
  if (primary == reports.end()) {
    return error(errc::unavailable,
                 "the seeds that answer are standalone replicas, with no primary");
  }
  std::vector<address> replicas;
  for (const replication_report& other : reports) {
    if (&other == &*primary) continue;
    const bool related = !history_of(other).empty() && history_of(other) == history_of(*primary);
    // A replica that has not synced yet does not know its primary's id.
    const bool in_sync = proto::info_field(other.info, "master_link_status") == "up";
    if (!related && (is_primary(other) || in_sync)) {
      return error(errc::invalid_options,
                   "the seeds " + primary->seed.to_string() + " and " + other.seed.to_string() +
                       " are unrelated standalone servers, not a cluster: give one of them or a "
                       "primary with its replicas, or spread keys over them with sharding=ketama");
    }
    if (related && !is_primary(other)) replicas.push_back(other.seed);
  }
  return standalone_topology(primary->seed, replicas);
}

}  // namespace slotwise::core
