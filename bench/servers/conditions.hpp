// The sizes and limits under which the servers are measured.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/local/engine.hpp>

#include "placement.hpp"
#include "servers/load.hpp"

namespace slotwise::bench {

inline constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

struct server_conditions {
  static constexpr std::uint64_t full_keys = 2'000'000;
  static constexpr std::uint64_t full_elements = 1'000'000;

  std::uint64_t keys = full_keys;
  std::size_t value_bytes = 1024;
  std::uint64_t elements = full_elements;  ///< Of a large collection.
  std::size_t rounds = 5;
  std::chrono::duration<double> round_time{1};
  std::vector<local::engine> engines;
  std::vector<std::string> our_flags;  ///< More for slotwise-server.
  placement cpus;
  std::optional<std::uint64_t> chosen_memory_mib;  ///< 0: no limit.

  /// `full_mib` in proportion to the data, but no less than `least_mib`.
  std::uint64_t scaled_mib(std::uint64_t full_mib, std::uint64_t least_mib) const noexcept {
    return std::max(full_mib * keys * value_bytes / (full_keys * 1024), least_mib);
  }
  std::uint64_t memory_mib() const noexcept {
    return chosen_memory_mib.value_or(scaled_mib(600, 192));
  }
  std::uint64_t cache_mib() const noexcept { return scaled_mib(256, 4); }

  /// The same with a tenth of the keys, and so of the cache.
  server_conditions smaller() const {
    server_conditions tenth = *this;
    tenth.keys /= 10;
    return tenth;
  }

  /// Random keys of the whole data set, on 80 connections with no pipelining.
  traffic uniform(verb what) const { return {what, value_bytes, 0, keys}; }
};

}  // namespace slotwise::bench
