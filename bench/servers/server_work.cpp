// Finds out which conditions this machine can meet, and runs the servers' work under them.
#include "servers/server_work.hpp"

#include <linux/magic.h>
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
  void (*measure)(const local::engine&, const conditions&, const publisher&);
};

constexpr std::array<lone_work, 3> lone_works{{{"overwrite", measure_overwrites},
                                               {"memory", measure_footprint},
                                               {"restart", measure_restart}}};

std::string try_memory_limit(conditions& given) try {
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

}  // namespace

std::vector<std::string> string_work_names() {
  std::vector<std::string> names{"get", "hot-get", "set"};
  for (const lone_work& each : lone_works) names.emplace_back(each.name);
  return names;
}

std::vector<std::string> server_work_names() {
  std::vector<std::string> names = string_work_names();
  names.insert(names.end(), {"collections", "ycsb"});
  return names;
}

void measure_servers(conditions given, const std::vector<std::string>& work,
                     const std::function<void(const std::string&)>& describe,
                     const publisher& publish) {
  stop_loads_on_interrupt();
  const auto wants = [&](std::string_view name) { return std::ranges::count(work, name) > 0; };
  if (std::ranges::any_of(string_work_names(), wants)) {
    describe(fmt::format("{} incompressible values of {} bytes.", given.keys, given.value_bytes));
  }
  if (std::ranges::any_of(string_work_names(), wants) || wants("ycsb")) {
    describe(fmt::format("80 connections, no pipelining; caches of {} MiB.", given.cache_mib()));
    describe(try_memory_limit(given));
  }
  describe(describe_disk());

  measure_throughput(given, work, publish);
  for (const lone_work& each : lone_works) {
    if (wants(each.name)) each.measure(local::require_engine("slotwise"), given, publish);
  }
  if (wants("collections")) measure_collections(local::require_engine("slotwise"), given, publish);
  if (wants("ycsb")) measure_ycsb(given, publish);
}

}  // namespace slotwise::bench
