// The calls of a drill: when each is due and which key it is for, whatever the answers do.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <slotwise/command.hpp>
#include <slotwise/topology.hpp>

#include "drill/scenario.hpp"

namespace slotwise::program::drill {

/// Calls are numbered from zero. Immutable, so that all threads and contenders can share it.
class schedule {
public:
  /// Names keys under `prefix`, equally many for each shard.
  schedule(const scenario& asked, const topology& map, const std::string& prefix);

  std::size_t seconds() const noexcept { return seconds_; }
  std::size_t shards() const noexcept { return keys_.size() / keys_per_shard; }
  std::uint64_t calls_per_second() const noexcept { return rate_; }
  std::uint64_t calls() const noexcept { return seconds_ * rate_; }
  const std::vector<std::string>& keys() const noexcept { return keys_; }
  const std::string& value() const noexcept { return value_; }

  /// Of the keys, so that a drill that is killed leaves none for long.
  std::chrono::seconds ttl() const noexcept { return std::chrono::seconds(seconds_ + 60); }

  duration due(std::uint64_t call) const noexcept;
  const std::string& key(std::uint64_t call) const noexcept { return keys_[key_index(call)]; }
  std::size_t shard(std::uint64_t call) const noexcept { return key_index(call) / keys_per_shard; }
  bool is_write(std::uint64_t call) const noexcept;
  command<void> command_for(std::uint64_t call) const;

private:
  std::size_t key_index(std::uint64_t call) const noexcept;

  std::uint64_t rate_;
  std::uint32_t write_percent_;
  std::size_t seconds_;
  std::vector<std::string> keys_;  // In order of shard.
  std::string value_;
};

/// A key of `owner`, an element of `map.shards()`, that no drill ever writes.
std::string absent_key_in(const shard& owner, const topology& map);

}  // namespace slotwise::program::drill
