// What all workers know of scripts: their limits, their sources, and whether one runs too long.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/node/script_cache.hpp"
#include "server/node/settings.hpp"

namespace slotwise::server {

/// Safe to use from any thread.
struct script_board {
  static constexpr std::string_view busy_error =
      "BUSY Valkey is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.";

  explicit script_board(const settings& config) noexcept { take_limits(config); }

  void take_limits(const settings& config) noexcept {
    busy_threshold = config.busy_threshold;
    time_limit = config.script_time_limit;
    memory_bytes = config.script_memory_bytes;
  }

  bool busy() const noexcept { return overdue.load(std::memory_order_relaxed) > 0; }

  std::atomic<std::size_t> overdue{0};  ///< Scripts that are past the threshold.
  std::atomic<std::uint64_t> kills{0};  ///< Those scripts end when this changes.
  std::atomic<std::chrono::milliseconds> busy_threshold;
  std::atomic<std::chrono::milliseconds> time_limit;
  std::atomic<std::uint64_t> memory_bytes;
  std::array<char, 64> padding{};  ///< Every request reads `overdue`, and scripts write the rest.
  script_cache cache;
};

}  // namespace slotwise::server
