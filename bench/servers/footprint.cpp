// How much resident memory each added key costs.
#include <cmath>

#include <fmt/core.h>

#include "servers/measured_server.hpp"
#include "servers/server_work.hpp"

namespace slotwise::bench {
namespace {

constexpr std::uint64_t keys_per_large_key = 10;
constexpr std::size_t small_value_bytes = 16;
constexpr std::uint64_t checkpoints = 20;

struct growth {
  std::vector<double> bytes_per_key;  ///< At each checkpoint, over all keys added so far.
  std::uint64_t step = 0;             ///< Keys from one checkpoint to the next.
  double index_bytes_per_key = 0;     ///< At the last, by the server's own count.
};

growth grow(const local::engine& ours, const server_conditions& given, verb what) {
  measured_server server(ours, given,
                         {.capacity_mib = std::max<std::uint64_t>(
                              8192 * given.keys / server_conditions::full_keys, 256),
                          .cache_mib = 1,
                          .limits_memory = false});
  const std::uint64_t step = given.keys * keys_per_large_key / checkpoints;

  // Overwriting a few keys fills the buffers and the cache, which do not grow with the keys.
  traffic part{.what = what,
               .value_bytes = small_value_bytes,
               .keys = 1000,
               .connections = 4,
               .depth = 128,
               .requests = step};
  server.run({part}).without_errors();
  const double before = server.resident_bytes();

  growth found{.step = step};
  part.first_key = std::exchange(part.keys, step);
  for (std::uint64_t added = step; added <= step * checkpoints; added += step) {
    server.sweep(part);
    part.first_key += step;
    found.bytes_per_key.push_back((server.resident_bytes() - before) / static_cast<double>(added));
  }
  found.index_bytes_per_key = server.storage("index_bytes") / server.storage("keys");
  return found;
}

figures growth_figures(const growth& found, double ttl_adds) {
  const auto worst = std::ranges::max_element(found.bytes_per_key);
  const auto worst_at_keys = found.step * (worst - found.bytes_per_key.begin() + 1);
  return {{"worst_bytes_per_key", *worst},
          {"at_keys", static_cast<double>(worst_at_keys)},
          {"last_bytes_per_key", found.bytes_per_key.back()},
          {"index_bytes_per_key", found.index_bytes_per_key},
          {"worst_added_by_ttl", ttl_adds}};
}

}  // namespace

void measure_footprint(const local::engine& ours, const server_conditions& given, report& out) {
  const growth plain = grow(ours, given, verb::set);
  const growth expiring = grow(ours, given, verb::set_with_ttl);
  std::vector<double> added(checkpoints);
  std::ranges::transform(expiring.bytes_per_key, plain.bytes_per_key, added.begin(), std::minus());

  comparison results{
      "memory", fmt::format("resident growth at {} checkpoints up to {} values of {} bytes, once",
                            checkpoints, given.keys * keys_per_large_key, small_value_bytes)};
  results.add("no TTL", growth_figures(plain, std::nan("")));
  results.add("with a TTL", growth_figures(expiring, std::ranges::max(added)));
  out.publish(std::move(results));
}

}  // namespace slotwise::bench
