// Requests at full speed, for each engine in turn.
#include <deque>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "servers/measured_server.hpp"
#include "servers/raw_disk.hpp"
#include "servers/server_work.hpp"
#include "servers/ycsb.hpp"

namespace slotwise::bench {
namespace {

figures timed_round(measured_server& server, const traffic& shape, const server_conditions& given) {
  server.run({shape}, given.round_time / 5).without_errors();
  const double reads_before = server.storage("device_reads");
  const double hits_before = server.storage("cache_hits");
  const double bytes_before = server.disk_read_bytes();
  const double cpu_before = server.cpu_seconds();
  const load_result load = server.run({shape}, given.round_time).without_errors();
  const double cpu = server.cpu_seconds() - cpu_before;

  const auto count = static_cast<double>(load.by_traffic[0].answered);
  figures round{{"ops_per_second", load.per_second()},
                {"cpu_us_per_op", 1e6 * cpu / count},
                {"server_cpu_percent", 100 * cpu / load.seconds},
                {"load_cpu_percent", 100 * load.cpu_seconds / load.seconds}};
  if (shape.what == verb::get) {
    round.insert(
        round.end(),
        {{"disk_bytes_per_get", (server.disk_read_bytes() - bytes_before) / count},
         {"reads_per_get", (server.storage("device_reads") - reads_before) / count},
         {"cache_hit_percent", 100 * (server.storage("cache_hits") - hits_before) / count}});
  } else if (shape.what == verb::other) {
    round.emplace_back("disk_bytes_read_per_op", (server.disk_read_bytes() - bytes_before) / count);
  }
  return round;
}

// With the very traffic that follows, since a cache may take a pass over the keys for a scan.
void warm(const measured_server& server, traffic shape, std::uint64_t requests) {
  shape.requests = requests;
  shape.depth = 16;
  server.run({shape}).without_errors();
}

/// A row of a comparison: what it is called, and how one of its rounds is made.
struct entrant {
  std::string name;
  std::function<figures()> round;
};

/// Servers that hold the same keys, and stand still but for their turns.
class filled_servers {
public:
  explicit filled_servers(const server_conditions& given) : given_(given) {}

  measured_server& add(const local::engine& engine, const server_conditions& sizes,
                       const traffic& filling, store_shape shape = {}) {
    shape.capacity_mib = sizes.scaled_mib(8192, 256);
    shape.cache_mib = sizes.cache_mib();
    measured_server& server = servers_.emplace_back(engine, sizes, shape);
    server.sweep(filling);
    server.settle();
    server.suspend();
    return server;
  }

  /// Its first round comes after `warming` requests.
  entrant running(std::string name, measured_server& server, traffic shape,
                  std::uint64_t warming = 0) const {
    return {std::move(name), [this, &server, shape = std::move(shape), warming]() mutable {
              server.resume();
              if (warming > 0) warm(server, shape, std::exchange(warming, 0));
              figures measured = timed_round(server, shape, given_);
              server.suspend();
              return measured;
            }};
  }

  std::vector<entrant> all_running(const traffic& shape, std::uint64_t warming = 0) {
    std::vector<entrant> all;
    for (measured_server& each : servers_) {
      all.push_back(running(each.name(), each, shape, warming));
    }
    return all;
  }

  comparison take_turns(std::string work, std::string description,
                        const std::vector<entrant>& entrants) const {
    comparison results{std::move(work), std::move(description)};
    for (std::size_t round = 0; round < given_.rounds; ++round) {
      for (const entrant& each : entrants) results.add(each.name, each.round());
    }
    return results;
  }

private:
  const server_conditions& given_;
  std::deque<measured_server> servers_;
};

traffic hot_gets(const server_conditions& given) {
  traffic hot = given.uniform(verb::get);
  hot.keys = given.keys / 20;
  return hot;
}

comparison beside_fio(const filled_servers& servers, measured_server& ours,
                      const server_conditions& given, report& out) {
  traffic deep = given.uniform(verb::get);
  deep.depth = 16;
  std::vector<entrant> entrants{servers.running("slotwise", ours, deep)};
  std::optional<raw_disk> disk;
  if (raw_disk::available()) {
    disk.emplace(given);
    entrants.push_back(
        {"fio", [&] { return figures{{"ops_per_second", disk->random_reads_per_second()}}; }});
  } else {
    out.say("WITHOUT fio, which is not installed.");
  }
  return servers.take_turns("pipelined", "uniform GET in pipelines of 16, and fio's random reads",
                            entrants);
}

comparison by_connections(const filled_servers& servers, measured_server& ours,
                          const server_conditions& given) {
  std::vector<entrant> entrants;
  for (traffic shape = given.uniform(verb::get); shape.connections <= 1280;
       shape.connections *= 4) {
    entrants.push_back(servers.running(
        entrants.empty() ? "slotwise" : fmt::format("with {}", shape.connections), ours, shape));
  }
  return servers.take_turns("connections", "uniform GET on 80 connections, and on more", entrants);
}

comparison by_keys(const filled_servers& servers, measured_server& ours,
                   const server_conditions& given) {
  const server_conditions tenth = given.smaller();
  filled_servers small(given);
  small.add(local::require_engine("slotwise"), tenth, tenth.uniform(verb::set));
  entrant smaller = small.all_running(tenth.uniform(verb::get), tenth.keys / 4).front();
  smaller.name = "with a tenth";
  return servers.take_turns("keys", "uniform GET, and the same with a tenth of the keys and cache",
                            {servers.running("slotwise", ours, given.uniform(verb::get)), smaller});
}

}  // namespace

void measure_throughput(const server_conditions& given, const chosen_work& work, report& out) {
  const bool of_all = work.has_any({"get", "hot-get", "set"});
  const bool of_ours = work.has_any({"pipelined", "connections", "keys"});
  filled_servers servers(given);
  measured_server* ours = nullptr;
  for (const local::engine& engine : given.engines) {
    if (!of_all && !(of_ours && engine.is_slotwise())) continue;
    measured_server& added = servers.add(engine, given, given.uniform(verb::set));
    if (engine.is_slotwise()) ours = &added;
  }
  const auto compare = [&](const char* name, const std::string& description, const traffic& shape,
                           std::uint64_t warming) {
    if (!work.has(name)) return;
    out.publish(servers.take_turns(name, description, servers.all_running(shape, warming)));
  };

  compare("get", "GET of uniformly random keys", given.uniform(verb::get), given.keys / 4);
  if (ours != nullptr) {
    if (work.has("pipelined")) out.publish(beside_fio(servers, *ours, given, out));
    if (work.has("connections")) out.publish(by_connections(servers, *ours, given));
    if (work.has("keys")) out.publish(by_keys(servers, *ours, given));
  }
  const traffic hot = hot_gets(given);
  compare("hot-get", fmt::format("GET of {} keys that fit the cache", hot.keys), hot,
          10 * hot.keys);
  // Last, since it leaves the stores with compaction to do.
  compare("set", "SET of uniformly random keys", given.uniform(verb::set), 0);
}

void measure_workers(const local::engine& ours, const server_conditions& given, report& out) {
  const server_conditions tenth = given.smaller();
  const traffic sets = tenth.uniform(verb::set);
  filled_servers servers(given);
  for (const std::size_t workers : {2, 1}) {
    servers.add(ours, tenth, sets, {.workers = workers, .on_every_cpu = true});
  }
  const auto compare = [&](const std::string& verb_name, const traffic& shape) {
    std::vector<entrant> entrants = servers.all_running(shape, shape.keys / 4);
    entrants.back().name = "with one";
    comparison results = servers.take_turns(
        "workers-" + proto::to_lower(verb_name),
        fmt::format("uniform {} of {} keys, with two workers, on every CPU", verb_name, shape.keys),
        entrants);
    results.deciding = {"cpu_us_per_op"};
    out.publish(std::move(results));
  };
  compare("GET", tenth.uniform(verb::get));
  compare("SET", sets);
}

void measure_ycsb(const server_conditions& given, report& out) {
  const std::uint64_t records =
      std::max<std::uint64_t>(given.keys * given.value_bytes / ycsb_record_bytes, 1);
  filled_servers servers(given);
  for (const local::engine& engine : given.engines) {
    servers.add(engine, given, ycsb_filling(records));
  }
  for (const unsigned percent : {5U, 50U}) {
    out.publish(servers.take_turns(
        fmt::format("ycsb-{}/{}", 100 - percent, percent),
        fmt::format("HGETALL, and {}% HSET of one field, of {} uniformly random records ({} MiB)",
                    percent, records, records * ycsb_record_bytes / mebibyte),
        servers.all_running(ycsb_mix(records, percent))));
  }
}

}  // namespace slotwise::bench
