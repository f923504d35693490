// A drill as data: its load, its timed steps, and what must hold meanwhile.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

/// A stretch of the drill, in time since its start. `end` is not part of it.
struct window {
  duration begin{};
  duration end{};

  duration length() const noexcept { return end - begin; }
  bool contains(duration time) const noexcept { return begin <= time && time < end; }
  bool overlaps(window other) const noexcept { return begin < other.end && other.begin < end; }
  bool operator==(const window&) const = default;
};

/// The load runs for this long before a step that is given no time of its own.
inline constexpr duration lead_in = std::chrono::seconds(1);

inline constexpr std::size_t keys_per_shard = 64;

struct step {
  window when;
  std::string fault;

  // At most one of these. With none, every node gets the fault.
  std::optional<std::size_t> shard;  ///< Its primary, as `slotwise topology` numbers them.
  std::string zone;
  std::optional<address> node;

  // A fault takes at most one of these.
  duration delay = std::chrono::milliseconds(200);
  duration every = std::chrono::seconds(2);
  std::uint32_t percent = 50;
  std::size_t slots = 16;

  bool operator==(const step&) const = default;
};

/// A shard is a target if some step strikes its primary, and otherwise healthy.
enum class shard_group : std::uint8_t { healthy, target, all };

struct objective {
  shard_group shards = shard_group::healthy;
  window when;
  double percent = 99;  ///< Of their calls, at least so many are answered in time.
  std::optional<duration> p99;
  std::vector<std::size_t> exempt;  ///< Shards of that group whose calls do not count.

  bool covers(std::size_t shard, bool is_target) const noexcept {
    return (shards == shard_group::all || is_target == (shards == shard_group::target)) &&
           std::ranges::find(exempt, shard) == exempt.end();
  }
  bool operator==(const objective&) const = default;
};

struct scenario {
  std::string name;
  std::string description;
  load_shape load;
  std::vector<step> steps;  ///< At least one.
  std::vector<objective> objectives;

  /// The shards in which a replica must take over without the drill's help.
  std::vector<std::size_t> takeovers;
  /// Sentences on what the scenario is meant to check, but cannot in this run.
  std::vector<std::string> unchecked;

  /// If it is from a file, where each step and each objective stands, to begin a message with.
  std::vector<std::string> step_places;
  std::vector<std::string> objective_places;

  /// From the start of the first step to the end of the last.
  window faults() const {
    window all = steps.front().when;
    for (const step& each : steps) {
      all = {std::min(all.begin, each.when.begin), std::max(all.end, each.when.end)};
    }
    return all;
  }
};

}  // namespace slotwise::program::drill
