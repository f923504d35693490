// The calls of a drill: when each is due and which key it reads, whatever the answers do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <slotwise/topology.hpp>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

/// A stretch of the drill, in time since its start. `end` is not part of it.
struct window {
  duration begin{};
  duration end{};

  bool contains(duration time) const noexcept { return begin <= time && time < end; }
};

/// Calls are numbered from zero. Immutable, so that all threads and contenders can share it.
class schedule {
public:
  /// Names keys under `prefix`, equally many for each shard.
  schedule(const settings& wanted, const topology& map, const std::string& prefix);

  window fault() const noexcept { return fault_; }
  std::size_t seconds() const noexcept { return seconds_; }
  std::size_t shards() const noexcept { return keys_.size() / keys_per_shard; }
  std::uint64_t calls_per_second() const noexcept { return rate_; }
  std::uint64_t calls() const noexcept { return seconds_ * rate_; }
  const std::vector<std::string>& keys() const noexcept { return keys_; }

  duration due(std::uint64_t call) const noexcept;
  const std::string& key(std::uint64_t call) const noexcept { return keys_[key_index(call)]; }
  std::size_t shard(std::uint64_t call) const noexcept { return key_index(call) / keys_per_shard; }

private:
  static constexpr std::size_t keys_per_shard = 64;

  std::size_t key_index(std::uint64_t call) const noexcept;

  std::uint64_t rate_;
  window fault_;
  std::size_t seconds_;
  std::vector<std::string> keys_;  // In order of shard.
};

}  // namespace slotwise::program::drill
