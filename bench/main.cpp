// slotwise-bench: measures the client beside other clients, and the server beside other servers.
#include <algorithm>
#include <cstdio>
#include <exception>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include "servers/server_work.hpp"
#include "workloads.hpp"

namespace slotwise::bench {
namespace {

struct plan {
  std::vector<std::string> work;
  std::vector<std::string> clients;
  std::vector<std::string> servers;
  std::vector<std::string> server_flags;
  std::size_t rounds = 5;
  std::optional<double> seconds;
  std::optional<std::size_t> value_bytes;
  std::uint64_t keys = conditions::full_keys;
  std::uint64_t elements = conditions::full_elements;
  std::optional<std::uint64_t> memory_mib;
  bool json = false;
};

/// Prints as the results come, or with `--json` at the end.
class output {
public:
  explicit output(bool json) : json_(json) {}

  void say(const std::string& condition) {
    conditions_.push_back(condition);
    if (!json_) fmt::print("{}\n", condition);
    std::fflush(stdout);
  }

  void publish(comparison results) {
    if (!json_) print_table(results);
    results_.push_back(std::move(results));
  }

  void finish() const {
    if (json_) print_json(server, conditions_, results_);
  }

  std::string server;

private:
  bool json_;
  std::vector<std::string> conditions_;
  std::vector<comparison> results_;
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
  for (const std::string& name : server_work_names()) known_work.push_back(name);
  known_work.emplace_back("server");

  app.add_option("--work", wanted.work,
                 "What to measure; by default the first five. `server` is get to restart")
      ->delimiter(',')
      ->check(CLI::IsMember(known_work));
  app.add_option("--clients", wanted.clients, "Whom to measure; by default all that were built")
      ->delimiter(',')
      ->check(CLI::IsMember(wanted.clients));
  app.add_option("--servers", wanted.servers,
                 "Whom get, hot-get, set and ycsb measure; by default all that are installed")
      ->delimiter(',')
      ->check(CLI::IsMember({"slotwise", "valkey", "kvrocks"}));
  app.add_option("--server-flag", wanted.server_flags,
                 "A further flag for slotwise-server: --server-flag=--fsync=always");
  app.add_option("--keys", wanted.keys, "Keys in a server; its memory, cache and capacity follow")
      ->capture_default_str()
      ->check(CLI::Range(1000, 1'000'000'000));
  app.add_option("--elements", wanted.elements, "Elements of a large value, for collections")
      ->capture_default_str()
      ->check(CLI::Range(5000, 5'000'000));
  app.add_option("--memory-mib", wanted.memory_mib,
                 "The disk stores' limit, if not 600 for 2 million keys; 0 is none")
      ->check(CLI::Range(0, 1 << 24));
  app.add_option("--rounds", wanted.rounds, "Rounds to take the median of")
      ->capture_default_str()
      ->check(CLI::Range(1, 1000));
  app.add_option("--seconds", wanted.seconds,
                 "Length of a timed round: 1 for clients, 2 for servers")
      ->check(CLI::Range(0.01, 60.0));
  app.add_option("--value-bytes", wanted.value_bytes,
                 "Size of each value: 100 for clients, 1024 for servers")
      ->check(CLI::Range(1, 65536));
  app.add_flag("--json", wanted.json, "Print every round as JSON");
  app.footer(
      "Examples:\n  slotwise-bench --work async,fan-out --rounds 9\n"
      "  slotwise-bench --work server --keys 100000 --seconds 0.3");
}

void run_clients(const plan& wanted, const placement& cpus, output& out) {
  const std::size_t value_bytes = wanted.value_bytes.value_or(100);
  out.server = local::require_engine().name();
  out.say(fmt::format("{}, 3 shards, {}-byte values, median of {} rounds; {}", out.server,
                      value_bytes, wanted.rounds,
                      cpus.client_cpus == cpus.server_cpus ? "one CPU for everything"
                                                           : "the client has one CPU to itself"));
  const auto measure = [&](const auto& what, const auto& one_round) {
    comparison results{what.name, what.description, {}};
    for (std::size_t round = 0; round < wanted.rounds; ++round) one_round(results);
    out.publish(std::move(results));
  };

  if (const auto work = chosen(all_workloads(), wanted.work); !work.empty()) {
    const data_set data(cpus, value_bytes);
    const auto time = std::chrono::duration_cast<clock::duration>(
        std::chrono::duration<double>(wanted.seconds.value_or(1)));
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
    measure(each, [&](comparison& results) { each.run(cpus, value_bytes, results); });
  }
}

std::vector<local::engine> engines_for(const plan& wanted, output& out) {
  std::vector<local::engine> engines;
  for (const std::string& name : wanted.servers) engines.push_back(local::require_engine(name));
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

void run_servers(const plan& wanted, const placement& cpus, output& out) {
  conditions given{.keys = wanted.keys,
                   .elements = wanted.elements,
                   .rounds = wanted.rounds,
                   .engines = engines_for(wanted, out),
                   .our_flags = wanted.server_flags,
                   .server_cpus = cpus.server_cpus,
                   .chosen_memory_mib = wanted.memory_mib};
  if (wanted.value_bytes) given.value_bytes = *wanted.value_bytes;
  if (wanted.seconds) given.round_time = std::chrono::duration<double>(*wanted.seconds);

  std::string names;
  for (const local::engine& each : given.engines) names += each.name() + ", ";
  out.say(fmt::format("{}median of {} rounds; {}.", names, wanted.rounds,
                      cpus.client_cpus == cpus.server_cpus
                          ? "ONE CPU for everything"
                          : "one CPU for the server, another for the load"));
  measure_servers(std::move(given), wanted.work, std::bind_front(&output::say, &out),
                  std::bind_front(&output::publish, &out));
}

void run(plan wanted) {
  const auto of_servers = server_work_names();
  if (std::erase(wanted.work, "server") > 0) {
    for (const std::string& name : string_work_names()) wanted.work.push_back(name);
  }
  const auto is_of_servers = [&](auto& name) { return std::ranges::count(of_servers, name) > 0; };
  const placement cpus = placement::claim();
  output out(wanted.json);
  if (!std::ranges::all_of(wanted.work, is_of_servers)) run_clients(wanted, cpus, out);
  if (std::ranges::any_of(wanted.work, is_of_servers)) run_servers(wanted, cpus, out);
  out.finish();
}

}  // namespace
}  // namespace slotwise::bench

int main(int argc, char** argv) try {
  CLI::App app(
      "Measures the client and the server beside their peers, on local servers of its own.",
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
