// Contenders take turns, and the median of several rounds is reported, because machines are noisy.
#include "sim/scale/report.hpp"

#include <algorithm>
#include <iomanip>
#include <ostream>

#include "sim/scale/cpu_cost.hpp"
#include "sim/scale/fleet.hpp"
#include "sim/scale/footprint.hpp"

namespace slotwise::sim {
namespace {

void compare_calls(std::string_view name, call_pattern pattern, std::ostream& out) {
  constexpr std::size_t rounds = 5;
  std::array<duration, rounds> small{};
  std::array<duration, rounds> large{};
  for (std::size_t round = 0; round < rounds; ++round) {
    small.at(round) = cost_of_call({.shards = 3, .copies = 2}, pattern);
    large.at(round) = cost_of_call(large_cluster, pattern);
  }
  std::ranges::sort(small);
  std::ranges::sort(large);
  const auto at_6 = small[rounds / 2].count();
  const auto at_2000 = large[rounds / 2].count();
  out << "CPU per call, " << name << ": " << at_2000 << " ns, against " << at_6
      << " ns at 6 nodes (" << static_cast<double>(at_2000) / static_cast<double>(at_6) << " x)\n";
}

}  // namespace

void report_scale(std::ostream& out) {
  const footprint memory = measure_footprint();
  out << std::fixed << std::setprecision(2) << "memory before connections: "
      << static_cast<double>(memory.unconnected_bytes) / (1U << 20U) << " MiB\n"
      << "memory of an idle connection: " << memory.idle_connection_bytes << " bytes\n"
      << "CPU per refresh, same map: " << format_duration(cost_of_refresh(large_cluster, false))
      << "\nCPU per refresh, 500 new primaries: "
      << format_duration(cost_of_refresh(large_cluster, true)) << '\n';
  compare_calls("one at a time, all shards", {.in_flight = 1}, out);
  compare_calls("256 in flight, 20 shards", {.in_flight = 256, .shards_used = 20}, out);
  compare_calls("256 in flight, all shards", {.in_flight = 256}, out);
}

void report_fleet(std::size_t clients, std::ostream& out) {
  for (const outage what : {outage::primaries, outage::zone}) {
    const fleet_report found = run_fleet(clients, what);
    out << clients << " clients, " << (what == outage::zone ? "a zone fails" : "499 primaries fail")
        << ":\n  most topology queries to one node in a second: " << found.most_queries_in_a_second
        << "\n  calls to surviving shards: " << found.surviving_calls << ", of which "
        << found.surviving_calls_failed << " failed\n  converged after the promotions: "
        << (found.converged_after ? format_duration(*found.converged_after) : "not in a minute")
        << '\n'
        << std::flush;
  }
}

}  // namespace slotwise::sim
