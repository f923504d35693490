// What the command line asks of a drill.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

namespace slotwise::program::drill {

using clock = std::chrono::steady_clock;
using duration = std::chrono::nanoseconds;

inline double in_milliseconds(duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

// The limits that flags and scenario files share.
inline constexpr duration shortest_fault = std::chrono::milliseconds(100);
inline constexpr duration longest_fault = std::chrono::hours(1);
inline constexpr duration shortest_delay = std::chrono::milliseconds(1);
inline constexpr duration longest_delay = std::chrono::minutes(1);
inline constexpr duration shortest_wait = std::chrono::microseconds(1);
inline constexpr duration longest_wait = std::chrono::seconds(10);
inline constexpr int max_rate = 1'000'000;
inline constexpr int max_threads = 1024;

struct load_shape {
  std::uint32_t rate = 2000;  ///< Calls a second, over all shards.
  std::size_t threads = 0;    ///< Blocking threads that make the calls; 0 for the async client.
  std::uint32_t write_percent = 0;
  std::size_t value_bytes = 100;
  duration within = std::chrono::milliseconds(250);  ///< A later answer counts as none.

  bool operator==(const load_shape&) const = default;
};

struct settings {
  std::string scenario = "slow-shard";  ///< A built-in one's name, or a file.

  // These adjust a built-in scenario.
  std::size_t shard = 0;
  std::string zone;
  duration length = std::chrono::seconds(5);
  std::string fault;
  duration delay = std::chrono::milliseconds(200);
  double objective_percent = 99;

  load_shape load;  ///< What was given of it overrides the scenario's.
  bool compare = false;
  bool no_load = false;
  bool fail_back = false;
  std::string report_file;
  std::uint16_t metrics_port = 0;  ///< 0: none are served.

  std::set<std::string, std::less<>> given;  ///< The flags that were used, as in `--for`.
};

}  // namespace slotwise::program::drill
