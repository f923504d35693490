// The figures that `top` shows: what a cluster did between two surveys.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "json_output.hpp"
#include "survey/slot_load.hpp"
#include "terminal.hpp"

namespace slotwise::program::top {

/// Each is per second.
struct traffic {
  double commands = 0;
  double busy_seconds = 0;
  double errors = 0;

  traffic& operator+=(const traffic& more) noexcept;
  std::optional<double> mean_seconds() const noexcept;
};

struct node_row : node_info {
  std::size_t shard = 0;
  node_role role = node_role::primary;
  std::string trouble;  ///< Empty if it has none.
  bool answers = false;
  std::optional<double> ping_seconds;
  std::optional<traffic> load;
  std::optional<space_use> space;
  std::optional<replica_lag> lag;
  std::uint64_t keys = 0;  ///< Known if `space` is, as is the next.
  std::uint64_t clients = 0;
};

/// The nodes of a shard, of a zone, or of the whole cluster.
struct group_row {
  std::size_t nodes = 0;
  std::size_t answering = 0;
  std::size_t primaries = 0;
  traffic load;
  std::optional<double> worst_ping_seconds;

  void add(const node_row& node);
};

struct slow_row : slow_command {
  std::string address;  ///< Of the node that ran it.
  std::chrono::seconds age{};
};

struct overview {
  std::chrono::system_clock::time_point time;
  group_row total;
  std::vector<group_row> shards;
  std::map<std::string, group_row> zones;  ///< Nodes without one are under the empty name.
  std::vector<node_row> nodes;
  std::vector<absent_node> absent;
  std::vector<slot_load> hot_slots;     ///< The hottest first.
  std::vector<slow_row> slow_commands;  ///< The latest first.
  std::vector<std::string> gaps;        ///< What could not be learnt, and why.
};

/// Without `with_keys`, the slow commands have no keys.
overview overview_between(const survey& before, const survey& after, bool with_keys);

/// The most urgent first.
std::vector<styled_line> to_lines(const overview& seen);

json to_json(const overview& seen);

}  // namespace slotwise::program::top
