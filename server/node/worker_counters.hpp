// What a worker counts. Plain numbers: only the worker's own thread touches them.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/slot.hpp>

namespace slotwise::server {

struct command_counters {
  std::uint64_t calls = 0;     ///< That ran, the failed ones too.
  std::uint64_t failed = 0;    ///< That ran and answered with an error.
  std::uint64_t rejected = 0;  ///< That never ran: wrong arity, MOVED, NOAUTH, LOADING...
  std::chrono::nanoseconds time{};

  command_counters& operator+=(const command_counters& other) noexcept {
    calls += other.calls;
    failed += other.failed;
    rejected += other.rejected;
    time += other.time;
    return *this;
  }
};

class latency_histogram {
public:
  /// The buckets' upper bounds. One more bucket takes the rest.
  static constexpr std::array<std::int64_t, 17> bounds_us = {
      10,     25,     50,     100,     250,     500,     1000,      2500,     5000,
      10'000, 25'000, 50'000, 100'000, 250'000, 500'000, 1'000'000, 5'000'000};

  void record(std::chrono::nanoseconds time) noexcept {
    std::size_t bucket = 0;
    while (bucket < bounds_us.size() && time.count() > bounds_us[bucket] * 1000) ++bucket;
    ++counts_[bucket];
    sum_ += time;
  }

  const auto& counts() const noexcept { return counts_; }
  std::chrono::nanoseconds sum() const noexcept { return sum_; }

  latency_histogram& operator+=(const latency_histogram& other) noexcept;

private:
  std::array<std::uint64_t, bounds_us.size() + 1> counts_{};
  std::chrono::nanoseconds sum_{};
};

/// All but the slots' counters: small enough to copy for every INFO and scrape.
struct traffic_counters {
  static constexpr std::size_t max_error_codes = 128;

  /// By the command's index in the registry.
  std::vector<command_counters> commands;
  /// From a command's arrival until its reply is ready, waits for the device included.
  latency_histogram latency;
  /// Error replies by their code, such as `WRONGTYPE`.
  std::map<std::string, std::uint64_t, std::less<>> errors;

  std::uint64_t accepted_connections = 0;
  std::uint64_t rejected_connections = 0;  ///< For `max_clients`.
  std::uint64_t evicted_connections = 0;   ///< Closed for the memory that they held.
  std::uint64_t auth_failures = 0;
  std::uint64_t network_reads = 0;  ///< That gave bytes.
  std::uint64_t network_in_bytes = 0;
  std::uint64_t network_out_bytes = 0;

  /// `reply` is an error's text or its encoding, which starts with `-`.
  void count_error(std::string_view reply);

  std::uint64_t total_calls() const noexcept;
  std::uint64_t total_errors() const noexcept;

  traffic_counters& operator+=(const traffic_counters& other);
};

struct slot_counters {
  std::chrono::nanoseconds cpu{};
  std::uint64_t network_in_bytes = 0;
  std::uint64_t network_out_bytes = 0;
};

struct worker_counters : traffic_counters {
  explicit worker_counters(std::size_t command_count) { commands.resize(command_count); }

  /// Any worker may count for any slot: readers add them up.
  slot_counters& of(hash_slot slot) noexcept { return slots[to_index(slot)]; }

  /// For CONFIG RESETSTAT.
  void reset() { *this = worker_counters(commands.size()); }

  std::vector<slot_counters> slots = std::vector<slot_counters>(slot_count);
};

}  // namespace slotwise::server
