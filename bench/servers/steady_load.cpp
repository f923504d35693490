// A primary at half its peak load, with all that it does in the background going on.
#include <cmath>
#include <deque>

#include <fmt/core.h>

#include <slotwise/local/cluster.hpp>
#include <slotwise/resp/writer.hpp>

#include "servers/measured_server.hpp"
#include "servers/server_work.hpp"

namespace slotwise::bench {
namespace {

constexpr std::chrono::milliseconds short_life{200};

// 80% GETs, 10% SETs, and 10% SETs of other keys, which soon expire. Each has its share of the 80
// connections, and of the rate if there is one.
std::vector<traffic> steady_mix(const server_conditions& sizes, std::optional<double> per_second) {
  traffic expiring = sizes.uniform(verb::other);
  expiring.other.request = [value = std::string(sizes.value_bytes, 'v')](std::uint64_t key,
                                                                         std::string& out) {
    resp::append_command(out, {"SET", fmt::format("brief:{}", key), value, "PX",
                               std::to_string(short_life.count())});
  };
  expiring.other.reply = [](std::uint64_t, std::string& out) { out += "+OK\r\n"; };
  std::vector<traffic> mix{sizes.uniform(verb::get), sizes.uniform(verb::set), expiring};
  for (traffic& each : mix) {
    each.connections = each.what == verb::get ? 64 : 8;
    if (per_second) each.per_second = *per_second * static_cast<double>(each.connections) / 80;
  }
  return mix;
}

/// A primary and its replica, which share a core.
class replicated_server {
public:
  replicated_server(const local::engine& engine, const server_conditions& sizes)
      : name(short_name(engine)),
        ours(engine.is_slotwise()),
        sizes_(sizes),
        cluster_(
            {.node = options_for(engine, sizes, {sizes.scaled_mib(4000, 64), sizes.cache_mib()}),
             .shards = 1,
             .replicas = 1,
             .node_timeout = std::chrono::minutes(1),
             .topology_file = true}) {
    traffic sets = sizes.uniform(verb::set);
    sweep_keys(primary().address(), sets);
    // With these it has been given more than its store holds, so its cleaner is at work.
    sets.requests = 2 * sets.keys;
    sets.depth = 8;
    if (ours) run_load(primary().address(), {sets}).without_errors();
  }

  double peak_per_second() {
    const load_result load = run(std::nullopt, sizes_.round_time);
    return load.per_second(0) + load.per_second(1) + load.per_second(2);
  }

  figures round(double per_second) {
    run(per_second, 2 * short_life);
    const double expired = count("expired_keys");
    const double cleaned = count("cleaned_segments");
    const load_result load = run(per_second, 2 * sizes_.round_time);
    std::vector<double> all_us;
    for (const traffic_result& each : load.by_traffic) {
      all_us.insert(all_us.end(), each.latency_us.begin(), each.latency_us.end());
    }
    return {{"p99_us", percentile(all_us, 0.99)},
            {"p50_us", percentile(all_us, 0.5)},
            {"p999_us", percentile(all_us, 0.999)},
            {"expired_keys", count("expired_keys") - expired},
            {"cleaned_segments", count("cleaned_segments") - cleaned}};
  }

  const std::string name;
  const bool ours;

private:
  local::server& primary() { return cluster_.primary(0); }

  load_result run(std::optional<double> per_second, std::chrono::duration<double> time) {
    return run_load(primary().address(), steady_mix(sizes_, per_second), time).without_errors();
  }

  double count(std::string_view field) {
    const std::string value = primary().info(field);
    return value.empty() ? std::nan("") : std::stod(value);
  }

  const server_conditions& sizes_;
  local::cluster cluster_;
};

}  // namespace

void measure_steady_load(const server_conditions& given, report& out) {
  const server_conditions tenth = given.smaller();
  std::deque<replicated_server> servers;
  for (const local::engine& engine : given.engines) {
    if (engine.family != local::engine_family::kvrocks) servers.emplace_back(engine, tenth);
  }
  const auto ours = std::ranges::find(servers, true, &replicated_server::ours);
  if (ours == servers.end()) return;
  const double per_second = ours->peak_per_second() / 2;
  comparison results{
      "steady", fmt::format("{:.0f} calls a second, half of slotwise-server's peak, on {} keys, "
                            "with a replica, expiry and cleaning",
                            per_second, tenth.keys)};
  for (std::size_t round = 0; round < given.rounds; ++round) {
    for (replicated_server& each : servers) results.add(each.name, each.round(per_second));
  }
  out.publish(std::move(results));
}

}  // namespace slotwise::bench
