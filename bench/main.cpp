// slotwise-bench: starts a cluster, and measures slotwise beside the floor and other clients.
#include <algorithm>
#include <cstdio>
#include <exception>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "workloads.hpp"

namespace slotwise::bench {
namespace {

struct plan {
  std::vector<std::string> work;
  std::vector<std::string> clients;
  std::size_t rounds = 5;
  double seconds = 1;
  std::size_t value_bytes = 100;
  bool json = false;
};

std::vector<std::string> names_of(const auto& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& each : items) names.push_back(each.name);
  return names;
}

template <class Item>
std::vector<Item> chosen(std::vector<Item> items, const std::vector<std::string>& names) {
  std::erase_if(items, [&](const Item& each) { return std::ranges::count(names, each.name) == 0; });
  return items;
}

void describe(CLI::App& app, plan& wanted) {
  wanted.work = names_of(all_workloads());
  wanted.clients = names_of(all_contenders());
  auto known_work = wanted.work;
  for (const incident& each : all_incidents()) known_work.push_back(each.name);

  app.add_option("--work", wanted.work, "What to measure; by default the first four")
      ->delimiter(',')
      ->check(CLI::IsMember(known_work));
  app.add_option("--clients", wanted.clients, "Whom to measure; by default all that were built")
      ->delimiter(',')
      ->check(CLI::IsMember(wanted.clients));
  app.add_option("--rounds", wanted.rounds, "Rounds to take the median of")
      ->capture_default_str()
      ->check(CLI::Range(1, 1000));
  app.add_option("--seconds", wanted.seconds, "Length of a round of the first four kinds of work")
      ->capture_default_str()
      ->check(CLI::Range(0.01, 60.0));
  app.add_option("--value-bytes", wanted.value_bytes, "Size of each value")
      ->capture_default_str()
      ->check(CLI::Range(1, 65536));
  app.add_flag("--json", wanted.json, "Print every round as JSON");
  app.footer("Example: slotwise-bench --work async,fan-out --rounds 9");
}

void run(const plan& wanted) {
  const placement cpus = placement::claim();
  const std::string server = local::require_engine().name();
  if (!wanted.json) {
    fmt::print("{}, 3 shards, {}-byte values, median of {} rounds; {}\n", server,
               wanted.value_bytes, wanted.rounds,
               cpus.client_cpus == cpus.server_cpus ? "one CPU for everything"
                                                    : "the client has one CPU to itself");
  }
  std::vector<comparison> all;
  const auto measure = [&](const auto& what, const auto& one_round) {
    comparison& results = all.emplace_back(comparison{what.name, what.description, {}});
    for (std::size_t round = 0; round < wanted.rounds; ++round) one_round(results);
    if (!wanted.json) print_table(results);
  };

  if (const auto work = chosen(all_workloads(), wanted.work); !work.empty()) {
    const data_set data(cpus, wanted.value_bytes);
    const auto time =
        std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>(wanted.seconds));
    for (const workload& each : work) {
      // The contenders take turns, so that a slow minute of the machine costs all of them alike.
      measure(each, [&](comparison& results) {
        for (const contender& who : chosen(all_contenders(), wanted.clients)) {
          if (auto round = each.run(who, data, time)) results.add(who.name, std::move(*round));
        }
      });
    }
  }
  for (const incident& each : chosen(all_incidents(), wanted.work)) {
    measure(each, [&](comparison& results) { each.run(cpus, wanted.value_bytes, results); });
  }
  if (wanted.json) print_json(server, all);
}

}  // namespace
}  // namespace slotwise::bench

int main(int argc, char** argv) try {
  CLI::App app(
      "Measures slotwise beside the floor and other clients, on a local cluster of its own.",
      "slotwise-bench");
  slotwise::bench::plan wanted;
  slotwise::bench::describe(app, wanted);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : 2;
  }
  slotwise::bench::run(wanted);
  return 0;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "slotwise-bench: %s\n", problem.what());
  return 1;
}
