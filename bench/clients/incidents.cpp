// Faults whose cost is a matter of time or memory, and so cannot be asserted in a test.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include <slotwise/client.hpp>

#include "workloads.hpp"

namespace slotwise::bench {
namespace {

using namespace std::chrono_literals;

std::vector<std::string_view> draw(key_sequence& keys, std::size_t count) {
  std::vector<std::string_view> drawn(count);
  for (auto& key : drawn) key = keys.next();
  return drawn;
}

// Open-loop load: calls `step` at fixed times, late if need be, and tells it which time it was for.
void every(clock::duration interval, clock::duration time, const auto& step) {
  const auto start = clock::now();
  for (auto due = start; due < start + time; due += interval) {
    std::this_thread::sleep_until(due);
    step(due);
  }
}

double reads_sent(const client& db) {
  std::uint64_t reads = 0;
  for (const traffic_stats& each : db.stats().read().traffic) reads += each.reads;
  return static_cast<double>(reads);
}

double resident_kib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1024;
}

figures fan_outs_beside_a_stall(data_set& data, bool hedge) {
  constexpr std::size_t keys_each = 200;
  constexpr auto time = 10s;
  local::server& replica = data.cluster().replica(0);
  auto settings = options::parse(data.url() + "?zones=" + data.cluster().zone_map()).value();
  settings.read = read_policy::zone;
  settings.zone = replica.zone();
  settings.hedge = hedge;
  auto db = client::connect(settings).value();

  const std::jthread staller(
      [&] { every(1s, time, [&](auto) { replica.call({"DEBUG", "SLEEP", "0.02"}); }); });
  key_sequence keys(data);
  std::vector<double> taken_us;
  every(3ms, time, [&](clock::time_point due) {
    for (const auto& got : db.mget(draw(keys, keys_each))) data.check(got->value().size());
    taken_us.push_back(in_microseconds(clock::now() - due));
  });
  const auto wanted = static_cast<double>(taken_us.size() * keys_each);
  return {{"p99_us", percentile(taken_us, 0.99)},
          {"p50_us", percentile(taken_us, 0.5)},
          {"extra_reads_percent", 100 * (reads_sent(db) / wanted - 1)}};
}

void stalling_replica(const placement& cpus, std::size_t value_bytes, comparison& results) {
  data_set data(cpus, value_bytes, 2);
  results.add("slotwise", fan_outs_beside_a_stall(data, false));
  results.add("slotwise-hedged", fan_outs_beside_a_stall(data, true));
}

void outage(const placement& cpus, std::size_t value_bytes, comparison& results) {
  data_set data(cpus, value_bytes);
  auto db = client::connect(data.url()).value();
  key_sequence keys(data);
  const auto load_for = [&](clock::duration time) {
    every(5ms, time, [&](auto) {
      const auto wanted = draw(keys, 50);
      const auto values = db.mget(wanted);
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (data.shard_of(wanted[i]) != 0) data.check(values[i]->value().size());
      }
    });
  };
  const auto dials = [&] {
    const auto nodes = db.stats().read().nodes;
    const auto dead = std::ranges::find(nodes, data.primaries().front(), &node_stats::node);
    return static_cast<double>(nodes.at(static_cast<std::size_t>(dead - nodes.begin())).dials);
  };

  load_for(1s);
  data.cluster().primary(0).kill();
  load_for(1s);
  const double resident_before = resident_kib();
  double most_dials = 0;
  for (int second = 1; second < 60; ++second) {
    const double before = dials();
    load_for(1s);
    most_dials = std::max(most_dials, dials() - before);
  }
  results.add("slotwise", {{"most_dials_per_s", most_dials},
                           {"resident_growth_kib", resident_kib() - resident_before}});
}

void promotion(const placement& cpus, std::size_t value_bytes, comparison& results) {
  data_set data(cpus, value_bytes, 1);
  auto db = client::connect(data.url()).value();
  key_sequence keys(data);
  std::string key = keys.next();
  while (data.shard_of(key) != 0) key = keys.next();

  data.cluster().primary(0).kill();
  // For a random time, so that the promotion falls anywhere between two refreshes.
  every(1ms, 1s + 1ms * static_cast<int>(keys.next_index() % 1000),
        [&](auto) { db.set(key, "lost"); });
  data.cluster().replica(0).call({"CLUSTER", "FAILOVER", "TAKEOVER"});
  const auto promoted = clock::now();
  while (!db.set(key, "written")) {
    if (clock::now() - promoted > 30s)
      throw std::runtime_error("the promoted replica was never found");
    std::this_thread::sleep_for(1ms);
  }
  results.add("slotwise", {{"recovery_ms", in_microseconds(clock::now() - promoted) / 1000}});
}

void resharding(const placement& cpus, std::size_t value_bytes, comparison& results) {
  data_set data(cpus, value_bytes);
  auto db = client::connect(data.url()).value();
  const stats before = db.stats().read();
  const auto began = clock::now();
  std::atomic<bool> moving = true;
  const std::jthread mover([&] {
    data.cluster().migrate({hash_slot{0}, hash_slot{499}}, 1);
    moving = false;
  });
  double failed = 0;
  for (key_sequence keys(data); moving;) {
    every(2ms, 100ms, [&](auto) {
      for (const auto& got : db.mget(draw(keys, 50))) failed += got && *got ? 0 : 1;
    });
  }
  const stats after = db.stats().read();
  const double seconds = in_microseconds(clock::now() - began) / 1e6;
  results.add("slotwise", {{"failed_calls", failed},
                           {"seconds", seconds},
                           {"topology_queries",
                            static_cast<double>(after.topology_queries - before.topology_queries)},
                           {"redirects", static_cast<double>(after.moved + after.asked)}});
}

}  // namespace

std::vector<incident> all_incidents() {
  return {{"hedge", "200-key reads in the zone of a replica that stalls 20 ms each second",
           stalling_replica},
          {"outage", "10,000 GETs a second while one of three shards is dead for 60 s", outage},
          {"promotion", "from a replica's promotion to the first write, at 6 nodes", promotion},
          {"reshard", "25,000 GETs a second while 500 slots move key by key", resharding}};
}

}  // namespace slotwise::bench
