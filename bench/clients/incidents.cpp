// Faults whose cost is a matter of time or memory, and so cannot be asserted in a test.
#include "clients/incidents.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include <slotwise/client.hpp>

#include "clients/offered_load.hpp"
#include "clients/workloads.hpp"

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

figures fan_outs_beside_a_stall(data_set& data, bool hedge) {
  constexpr std::size_t keys_each = 200;
  constexpr auto time = 10s;
  local::server& replica = data.cluster().replica(0);
  auto settings =
      options::parse(data.cluster().url() + "?zones=" + data.cluster().zone_map()).value();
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

void stalling_replica(const client_conditions& given, comparison& results) {
  data_set data(given.cpus, {given.value_bytes, 2});
  results.add("slotwise", fan_outs_beside_a_stall(data, false));
  results.add("slotwise-hedged", fan_outs_beside_a_stall(data, true));
}

void outage(const client_conditions& given, comparison& results) {
  data_set data(given.cpus, {given.value_bytes});
  auto db = client::connect(data.settings()).value();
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
  const double resident_before = resident_kib_of(::getpid());
  double most_dials = 0;
  for (int second = 1; second < 60; ++second) {
    const double before = dials();
    load_for(1s);
    most_dials = std::max(most_dials, dials() - before);
  }
  results.add("slotwise", {{"most_dials_per_second", most_dials},
                           {"resident_growth_kib", resident_kib_of(::getpid()) - resident_before}});
}

void promotion(const client_conditions& given, comparison& results) {
  data_set data(given.cpus, {given.value_bytes, 1});
  auto db = client::connect(data.settings()).value();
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
    if (clock::now() - promoted > 30s) {
      throw std::runtime_error("the promoted replica was never found");
    }
    std::this_thread::sleep_for(1ms);
  }
  results.add("slotwise", {{"recovery_ms", in_microseconds(clock::now() - promoted) / 1000}});
}

void resharding(const client_conditions& given, comparison& results) {
  data_set data(given.cpus, {given.value_bytes});
  auto db = client::connect(data.settings()).value();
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
  const double seconds = in_seconds(clock::now() - began);
  results.add("slotwise", {{"failed_calls", failed},
                           {"seconds", seconds},
                           {"topology_queries",
                            static_cast<double>(after.topology_queries - before.topology_queries)},
                           {"redirects", static_cast<double>(after.moved + after.asked)}});
}

void frozen_shard(const client_conditions& given, comparison& results) {
  data_set data(given.cpus, {given.value_bytes});
  const load_shape shape{.keys = data_set::key_count,
                         .per_second = 20'000,
                         .counts = [&](std::string_view key) { return data.shard_of(key) != 0; }};
  for (std::size_t round = 0; round < given.rounds; ++round) {
    offered_load load(data.settings());
    load.run(shape, given.round_time / 5);
    const auto before = load.run(shape, 2 * given.round_time).complete().latency_us;
    data.cluster().primary(0).freeze();
    // Long enough for the first of its calls to time out.
    const auto during = load.run(shape, 2 * given.round_time).complete().latency_us;
    data.cluster().primary(0).thaw();
    results.add("slotwise",
                {{"p99_over_before", percentile(during, 0.99) / percentile(before, 0.99)},
                 {"p99_us", percentile(during, 0.99)},
                 {"p99_before_us", percentile(before, 0.99)},
                 {"p50_us", percentile(during, 0.5)},
                 {"p50_before_us", percentile(before, 0.5)}});
  }
}

// On one CPU, two loops could never get in each other's way. So here the client has them all.
void two_loops(const client_conditions& given, comparison& results) {
  const data_set data(given.cpus, {given.value_bytes});
  results.deciding = {"cpu_us_per_get"};
  run_on(given.cpus.all_cpus);
  for (std::size_t round = 0; round < given.rounds; ++round) {
    for (const std::uint32_t loops : {2U, 1U}) {
      options settings = data.settings();
      settings.io_threads = loops;
      figures measured =
          call_from_threads(*blocking_slotwise(data, settings), data, given.round_time);
      results.add(loops == 2 ? "slotwise" : "with one", std::move(measured));
    }
  }
  run_on(given.cpus.client_cpus);
}

// For one that spoils its cluster.
template <void (*OneRound)(const client_conditions&, comparison&)>
void each_round(const client_conditions& given, comparison& results) {
  for (std::size_t round = 0; round < given.rounds; ++round) OneRound(given, results);
}

}  // namespace

std::vector<incident> all_incidents() {
  return {
      {"io-threads", "64 threads, blocking GET, with io_threads=2, on every CPU", two_loops, true},
      {"frozen", "20,000 async GETs a second: those for two shards while the third is frozen",
       frozen_shard, true},
      {"proxy", "10,000 calls a second, 90% GETs; then 1,000 from five threads, one server frozen",
       compare_with_proxy, true, "twemproxy (Debian: nutcracker)"},
      {"hedge", "200-key reads in the zone of a replica that stalls 20 ms each second",
       each_round<stalling_replica>},
      {"outage", "10,000 GETs a second while one of three shards is dead for 60 s",
       each_round<outage>},
      {"promotion", "from a replica's promotion to the first write, at 6 nodes",
       each_round<promotion>},
      {"reshard", "25,000 GETs a second while 500 slots move key by key", each_round<resharding>},
      {"soak", "1,000 calls a second through faults: the last third against the one before", soak,
       false, "etcd (Debian: etcd-server)"}};
}

}  // namespace slotwise::bench
