// Making one shard out of seeds that are standalone servers.
#pragma once

#include <span>
#include <string>

#include <slotwise/result.hpp>
#include <slotwise/topology.hpp>

namespace slotwise::core {

/// What a seed answered to INFO replication.
struct replication_report {
  address seed;
  std::string info;
};

/// A server that holds every slot.
topology standalone_topology(address primary, std::span<const address> replicas = {});

/// The shard that the seeds form, or an error if they are not one primary and its replicas.
result<topology> join_standalone_seeds(std::span<const replication_report> reports);

}  // namespace slotwise::core
