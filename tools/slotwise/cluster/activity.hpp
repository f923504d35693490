// What is under way in a cluster: requests, and the slot moves that they have started.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cluster/names.hpp"

namespace slotwise::program {

struct move_progress {
  std::string request;
  std::string from;  ///< The address of a primary, as is the next: shards' numbers are changing.
  std::string to;
  std::string from_id;  ///< The ids of those two nodes.
  std::string to_id;
  control::slot_set slots;
  std::uint64_t copied_bytes = 0;
  std::uint64_t total_bytes = 0;  ///< An estimate. 0 until the source has reported.
};

std::vector<move_progress> moves_under_way(const named_cluster& cluster);
std::string describe(const move_progress& move);

/// The names of the requests that have not ended.
std::vector<std::string> open_requests(const control::cluster_state& state);

/// What it asks for, such as `move 100 slots to shard 2`.
std::string describe(const named_cluster& cluster, const control::request_record& request);

/// Whether it takes slots from one shard to another, or may.
bool moves_slots(const control::request_record& request);

}  // namespace slotwise::program
