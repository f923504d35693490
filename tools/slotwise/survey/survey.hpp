// What every node of a cluster says of itself at one moment, as `top` and `doctor` need it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/client.hpp>

#include "server/control/slot_set.hpp"
#include "survey/info_report.hpp"
#include "survey/slot_stats.hpp"
#include "survey/slow_log.hpp"

namespace slotwise::program {

/// One node's opinion of which primary, by id, has which slots.
struct slot_owners {
  std::map<std::string, control::slot_set> by_id;

  bool operator==(const slot_owners&) const = default;
};

/// An answer is absent if the node is silent, refused the question, or was not asked.
struct surveyed_node : node_info {
  std::size_t shard = 0;
  node_role role = node_role::primary;
  std::optional<error> silence;  ///< Why a client cannot talk to it.
  std::optional<std::chrono::nanoseconds> round_trip;
  std::optional<info_report> info;
  std::optional<std::vector<slot_figures>> slots;
  std::optional<std::vector<slow_command>> slow_commands;
  std::optional<slot_owners> owners;

  std::string name() const { return endpoint.to_string(); }
};

/// A member that the cluster leaves out of the map that it gives to clients.
struct absent_node {
  std::string id;
  std::string address;
  bool failed = false;  ///< Otherwise it is a replica without a whole copy.
};

std::string describe(const absent_node& node);

struct survey {
  bool clustered = true;
  std::size_t shard_count = 0;
  std::vector<surveyed_node> nodes;  ///< Shard by shard, the primary first.
  std::vector<absent_node> absent;
  std::map<std::string, std::string> refusals;  ///< By command, why some node gave no answer.

  const surveyed_node* find(const address& endpoint) const;

  /// Where `question` failed and why, as a clause. Empty if it did not.
  std::string refusal_of(const std::string& question) const;
};

enum class survey_depth : std::uint8_t {
  light,     ///< Cheap enough to repeat every second.
  thorough,  ///< With `owners`, and keys counted slot by slot where there is no SLOT-STATS.
};

/// Asks through an ordinary client, and so reaches exactly the nodes that applications can.
class surveyor {
public:
  /// Throws `bad_result_access` if no seed gives a map.
  explicit surveyor(options settings);

  /// Nodes that are silent from the start cost one timeout together.
  survey take(survey_depth depth);

private:
  client db_;
};

}  // namespace slotwise::program
