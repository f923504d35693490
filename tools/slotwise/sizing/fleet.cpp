// Tries each machine type.
#include "sizing/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <slotwise/slot.hpp>

namespace slotwise::program::sizing {
namespace {

std::int64_t monthly_cents_of(const fleet& machines, std::int64_t hours) {
  constexpr std::int64_t micros_per_cent = 10'000;
  const std::int64_t hourly = machines.nodes * machines.machine.hourly_micros +
                              machines.voters * machines.voter.hourly_micros;
  if (hourly > (INT64_MAX - micros_per_cent) / hours) {
    throw std::runtime_error("the monthly cost is too large to count: check the prices");
  }
  return (hourly * hours + micros_per_cent / 2) / micros_per_cent;
}

std::optional<fleet> fleet_of(const machine_type& machine, const demand& needed,
                              std::int64_t copies, const price_list& prices) {
  const bool on_ssd = needed.ssd_bytes > 0;
  const double memory = machine.memory_bytes * needed.memory_share - needed.reserved_memory_bytes;
  const double ssd = machine.ssd_bytes * needed.ssd_share;
  if (memory <= 0 || (on_ssd && ssd <= 0)) return std::nullopt;
  const double exact = std::max(needed.memory_bytes / memory, on_ssd ? needed.ssd_bytes / ssd : 0);
  const double shards = std::max(1.0, std::ceil(exact - 1e-9));  // Rounding must not add one.
  if (shards > static_cast<double>(slot_count)) return std::nullopt;

  fleet made{.machine = machine, .shards = static_cast<std::int64_t>(shards)};
  made.nodes = made.shards * copies;
  made.memory_percent = 100 * needed.memory_bytes / (shards * machine.memory_bytes);
  if (on_ssd) made.ssd_percent = 100 * needed.ssd_bytes / (shards * machine.ssd_bytes);
  if (on_ssd && copies > 1 && made.nodes == 2) {
    made.voter = std::ranges::min(prices.machines, {}, &machine_type::hourly_micros);
    made.voters = 1;
  }
  made.monthly_cents = monthly_cents_of(made, prices.hours_per_month);
  return made;
}

}  // namespace

std::optional<fleet> cheapest_fleet(const demand& needed, std::int64_t copies,
                                    const price_list& prices) {
  std::optional<fleet> best;
  for (const machine_type& machine : prices.machines) {
    auto next = fleet_of(machine, needed, copies, prices);
    if (next && (!best || next->monthly_cents < best->monthly_cents)) best = std::move(next);
  }
  return best;
}

}  // namespace slotwise::program::sizing
