// Finds out which conditions this machine can meet, and runs the servers' work under them.
#include "servers/server_work.hpp"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include <array>
#include <filesystem>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>

#include "servers/memory_limit.hpp"

namespace slotwise::bench {
namespace {

struct lone_work {
  std::string_view name;
  void (*measure)(const local::engine&, const server_conditions&, report&);
};

constexpr std::array<lone_work, 5> lone_works{{{"workers", measure_workers},
                                               {"overwrite", measure_overwrites},
                                               {"memory", measure_footprint},
                                               {"restart", measure_restart},
                                               {"collections", measure_collections}}};

std::string try_memory_limit(server_conditions& given) try {
  if (given.memory_mib() == 0) return "NO MEMORY LIMIT, as asked.";
  const memory_limit trial(given.memory_mib() * mebibyte);
  return fmt::format("The disk stores are held to {} MiB, page cache included.",
                     given.memory_mib());
} catch (const local::failure& refusal) {
  given.chosen_memory_mib = 0;
  return fmt::format("NO MEMORY LIMIT, so the page cache may hold all values ({}): run as root.",
                     refusal.what());
}

std::string describe_disk() {
  const std::string directory = std::filesystem::temp_directory_path();
  struct statfs system{};
  const bool in_memory = ::statfs(directory.c_str(), &system) == 0 && system.f_type == TMPFS_MAGIC;
  return in_memory
             ? fmt::format("NO DISK: {} is in memory. Set TMPDIR to a folder on an SSD.", directory)
             : fmt::format("Their files are under {}.", directory);
}

std::vector<local::engine> find_engines(const std::vector<std::string>& named, report& out) {
  std::vector<local::engine> engines;
  for (const std::string& name : named) engines.push_back(local::require_engine(name));
  if (!engines.empty()) return engines;
  for (const char* name : {"slotwise", "valkey", "kvrocks"}) {
    if (const auto found = local::find_engine(name)) {
      engines.push_back(*found);
    } else {
      out.say(fmt::format("WITHOUT {}, which is not installed.", name));
    }
  }
  return engines;
}

// The usual soft limit of 1,024 is too low for the most connections.
void allow_all_descriptors() {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

std::vector<std::string> usual_server_work() {
  return {"get", "pipelined", "connections", "keys", "hot-get", "set", "workers", "steady"};
}

std::vector<std::string> further_server_work() {
  return {"overwrite", "memory", "restart", "collections", "ycsb"};
}

void measure_servers(server_conditions given, const std::vector<std::string>& engines,
                     const chosen_work& work, report& out) {
  if (!work.has_any(usual_server_work()) && !work.has_any(further_server_work())) return;
  stop_loads_on_interrupt();
  allow_all_descriptors();
  given.engines = find_engines(engines, out);
  std::string names;
  for (const local::engine& each : given.engines) names += each.name() + ", ";
  out.say(fmt::format("Servers: {}rounds: {}; {}.", names, given.rounds,
                      given.cpus.all_cpus.size() == 1
                          ? "ONE CPU for everything"
                          : "one CPU for the server, another for the load"));
  out.say(
      fmt::format("Unless a work says otherwise: {} incompressible values of {} bytes, caches "
                  "of {} MiB, 80 connections, no pipelining.",
                  given.keys, given.value_bytes, given.cache_mib()));
  out.say(try_memory_limit(given));
  out.say(describe_disk());

  measure_throughput(given, work, out);
  for (const lone_work& each : lone_works) {
    if (work.has(each.name)) each.measure(local::require_engine("slotwise"), given, out);
  }
  if (work.has("steady")) measure_steady_load(given, out);
  if (work.has("ycsb")) measure_ycsb(given, out);
}

}  // namespace slotwise::bench
