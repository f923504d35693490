// Requests at full speed, for each engine in turn.
#include <deque>

#include <fmt/core.h>

#include "servers/measured_server.hpp"
#include "servers/server_work.hpp"
#include "servers/ycsb.hpp"

namespace slotwise::bench {
namespace {

struct throughput_work {
  std::string name;
  std::string description;
  traffic shape;
  int warming_sweeps = 0;
};

// SET comes last, since it leaves the stores with compaction to do.
std::vector<throughput_work> throughput_works(const conditions& given) {
  traffic hot = given.uniform(verb::get);
  hot.keys = given.keys / 20;
  return {{"get", "GET of uniformly random keys", given.uniform(verb::get)},
          {"hot-get", fmt::format("GET of {} keys that fit the cache", hot.keys), hot, 3},
          {"set", "SET of uniformly random keys", given.uniform(verb::set)}};
}

figures timed_round(measured_server& server, const traffic& shape, const conditions& given) {
  server.run({shape}, given.round_time / 5).without_errors();
  const double reads_before = server.storage("device_reads");
  const double hits_before = server.storage("cache_hits");
  const double bytes_before = server.disk_read_bytes();
  const double cpu_before = server.cpu_seconds();
  const load_result load = server.run({shape}, given.round_time).without_errors();
  const double cpu = server.cpu_seconds() - cpu_before;

  const auto count = static_cast<double>(load.by_traffic[0].answered);
  figures round{{"ops_per_s", load.per_second()},
                {"cpu_us_per_op", 1e6 * cpu / count},
                {"server_cpu_%", 100 * cpu / load.seconds},
                {"load_cpu_%", 100 * load.cpu_seconds / load.seconds}};
  if (shape.what == verb::get) {
    round.insert(round.end(),
                 {{"disk_bytes_per_get", (server.disk_read_bytes() - bytes_before) / count},
                  {"reads_per_get", (server.storage("device_reads") - reads_before) / count},
                  {"cache_hit_%", 100 * (server.storage("cache_hits") - hits_before) / count}});
  } else if (shape.what == verb::other) {
    round.emplace_back("disk_bytes_read_per_op", (server.disk_read_bytes() - bytes_before) / count);
  }
  return round;
}

void compare_engines(const conditions& given, const traffic& filling,
                     const std::vector<throughput_work>& works, const publisher& publish) {
  std::deque<measured_server> servers;
  for (const local::engine& engine : given.engines) {
    measured_server& server = servers.emplace_back(
        engine, given, store_shape{given.scaled_mib(8192, 256), given.cache_mib()});
    server.sweep(filling);
    server.settle();
    server.suspend();
  }
  for (const throughput_work& each : works) {
    comparison results{each.name, each.description, {}};
    for (std::size_t round = 0; round < given.rounds; ++round) {
      for (measured_server& server : servers) {
        server.resume();
        for (int n = 0; round == 0 && n < each.warming_sweeps; ++n) server.sweep(each.shape);
        results.add(server.name(), timed_round(server, each.shape, given));
        server.suspend();
      }
    }
    publish(std::move(results));
  }
}

}  // namespace

void measure_throughput(const conditions& given, const std::vector<std::string>& work,
                        const publisher& publish) {
  auto works = throughput_works(given);
  std::erase_if(works, [&](auto& each) { return std::ranges::count(work, each.name) == 0; });
  if (!works.empty()) compare_engines(given, given.uniform(verb::set), works, publish);
}

void measure_ycsb(const conditions& given, const publisher& publish) {
  const std::uint64_t records =
      std::max<std::uint64_t>(given.keys * given.value_bytes / ycsb_record_bytes, 1);
  const auto with_updates = [records](unsigned percent) {
    return throughput_work{
        fmt::format("ycsb-{}/{}", 100 - percent, percent),
        fmt::format("HGETALL, and {}% HSET of one field, of {} uniformly random records ({} MiB)",
                    percent, records, records * ycsb_record_bytes / mebibyte),
        ycsb_mix(records, percent)};
  };
  compare_engines(given, ycsb_filling(records), {with_updates(5), with_updates(50)}, publish);
}

}  // namespace slotwise::bench
