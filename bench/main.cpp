// slotwise-bench: measures the client and the server beside their peers, or loads any cluster.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <slotwise/proto/text.hpp>
#include <slotwise/version.hpp>

#include "clients/client_work.hpp"
#include "clients/contenders.hpp"
#include "cluster_load.hpp"
#include "servers/server_work.hpp"
#include "usage/flag_values.hpp"
#include "usage/mistake.hpp"
#include "usage/url.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::bench {
namespace {

using namespace std::chrono_literals;
using name_list = std::vector<std::string>;

struct plan {
  name_list work{"client", "server"};
  client_conditions clients;
  server_conditions servers;
  name_list engines;
  std::optional<cluster_load> load;
  bool json = false;
  std::string report_file;
};

/// What the flags say that more than one kind of work shares, or that needs converting.
struct flags {
  std::size_t rounds = 5;
  clock::duration round_time = 1s;
  std::optional<std::size_t> value_bytes;
  std::optional<std::uint64_t> keys;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::string> url;
  load_shape shape{.key_prefix = "slotwise-bench:", .keys = 100'000, .write_percent = 10};
  std::string distribution = "uniform";
  bool no_fill = false;
};

void append(name_list& to, const name_list& more) { to.insert(to.end(), more.begin(), more.end()); }

/// A flag whose value is read by one of `usage/flag_values.hpp`, from `least` to `most`.
template <class Value, class Read, class Least, class Most>
CLI::Option* add_ranged(CLI::App& app, const char* name, const char* type, Value& value, Read read,
                        Least least, Most most, const char* help) {
  const auto store = [=, &value](const std::string& text) {
    value = read(least, most, name, text);
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(type);
}

void describe_comparisons(CLI::App& group, plan& wanted, flags& given) {
  name_list known = wanted.work;
  for (const name_list& more :
       {usual_client_work(), further_client_work(), usual_server_work(), further_server_work()}) {
    append(known, more);
  }
  for (const contender& each : all_contenders()) wanted.clients.contenders.push_back(each.name);

  group.add_option("--work", wanted.work, "What to measure; by default client,server")
      ->delimiter(',')
      ->check(CLI::IsMember(known));
  group.add_option("--clients", wanted.clients.contenders, "By default all that were built")
      ->delimiter(',')
      ->check(CLI::IsMember(wanted.clients.contenders));
  group.add_option("--servers", wanted.engines, "By default all that are installed")
      ->delimiter(',')
      ->check(CLI::IsMember({"slotwise", "valkey", "kvrocks"}));
  group.add_option("--server-flag", wanted.servers.our_flags,
                   "A further flag for slotwise-server: --server-flag=--fsync=always");
  add_ranged(group, "--elements", "N", wanted.servers.elements, program::count_between, 5000U,
             5'000'000U, "Of a large value, for collections (1M)");
  add_ranged(group, "--memory", "SIZE", given.memory_bytes, program::size_between, 0U,
             std::uint64_t{1} << 44U,
             "The disk stores' limit, if not 600MiB for 2 million keys; 0 is none");
  add_ranged(group, "--soak-time", "TIME", wanted.clients.soak_time, program::time_between, 0s, 24h,
             "How long soak lasts (30m)");
}

void describe_load(CLI::App& group, flags& given) {
  CLI::Option* const url = group.add_option(
      "--url", given.url, "The cluster, or - for $SLOTWISE_URL. It gets keys that last an hour");
  add_ranged(group, "--writes", "N", given.shape.write_percent, program::number_between<double>, 0,
             100, "Percent of the calls that are SETs, and not GETs (10)");
  group.add_option("--distribution", given.distribution, "How keys are chosen")
      ->capture_default_str()
      ->check(CLI::IsMember({"uniform", "zipf"}));
  CLI::Option* const rate =
      add_ranged(group, "--rate", "N", given.shape.per_second, program::number_between<double>, 1,
                 10'000'000, "Calls a second, whether or not they are answered");
  add_ranged(group, "--in-flight", "N", given.shape.in_flight, program::number_between<std::size_t>,
             1, 100'000, "Without --rate: the calls kept under way (256)")
      ->excludes(rate);
  group.add_option("--prefix", given.shape.key_prefix, "What the keys begin with")
      ->capture_default_str();
  group.add_flag("--no-fill", given.no_fill, "Do not first set every key, at full speed");
  for (CLI::Option* each : group.get_options()) {
    if (each != url && each != group.get_help_ptr()) each->needs(url);
  }
}

void describe(CLI::App& app, plan& wanted, flags& given) {
  app.set_version_flag("--version", "slotwise-bench " SLOTWISE_VERSION_STRING);
  add_ranged(app, "--rounds", "N", given.rounds, program::number_between<std::size_t>, 1, 1000,
             "Rounds to take the median of (5)");
  add_ranged(app, "--round-time", "TIME", given.round_time, program::time_between, 10ms, 1h,
             "Length of a timed round (1s)");
  add_ranged(app, "--value-size", "SIZE", given.value_bytes, program::size_between, 1U, 65536U,
             "Of each value: 100, for servers 1KiB");
  add_ranged(app, "--keys", "N", given.keys, program::count_between, 1U, 1'000'000'000U,
             "Keys for --url (100K) or in a server (2M; its sizes follow)");
  app.add_flag("--json", wanted.json, "Print every round as JSON, in place of the tables");
  app.add_option("--report", wanted.report_file, "Also write that JSON to this file");
  CLI::App& comparisons = *app.add_option_group("Comparisons, on local servers of their own");
  CLI::App& load = *app.add_option_group("Loading a cluster");
  describe_comparisons(comparisons, wanted, given);
  describe_load(load, given);
  for (CLI::Option* each : comparisons.get_options()) {
    if (each != comparisons.get_help_ptr()) each->excludes(load.get_option("--url"));
  }
  app.footer(
      "Examples:\n  slotwise-bench --work async,fan-out --rounds 9\n"
      "  slotwise-bench --work server --keys 100K --round-time 300ms\n"
      "  slotwise-bench --url valkey://127.0.0.1:7000 --rate 20000 --distribution zipf");
}

cluster_load load_from(const flags& given) {
  cluster_load load{program::read_url(*given.url), given.shape, !given.no_fill, given.rounds,
                    given.round_time};
  load.shape.keys = given.keys.value_or(load.shape.keys);
  load.shape.value_bytes = given.value_bytes.value_or(load.shape.value_bytes);
  if (given.distribution == "zipf") load.shape.choice = key_choice::zipf;
  return load;
}

void apply(const flags& given, plan& wanted) {
  if (given.url) {
    wanted.load = load_from(given);
    return;
  }
  if (std::erase(wanted.work, "client") > 0) append(wanted.work, usual_client_work());
  if (std::erase(wanted.work, "server") > 0) append(wanted.work, usual_server_work());
  wanted.clients.rounds = wanted.servers.rounds = given.rounds;
  wanted.servers.round_time = wanted.clients.round_time = given.round_time;
  if (given.memory_bytes) {
    if (*given.memory_bytes != 0 && *given.memory_bytes < mebibyte) {
      throw program::usage_error("--memory takes 0, or a size with its unit, such as 600MiB");
    }
    wanted.servers.chosen_memory_mib = *given.memory_bytes / mebibyte;
  }
  if (given.value_bytes) {
    wanted.clients.value_bytes = wanted.servers.value_bytes = *given.value_bytes;
  }
  wanted.servers.keys = given.keys.value_or(wanted.servers.keys);
  if (wanted.servers.keys < 1000) {
    throw program::usage_error("a server needs --keys of at least 1000");
  }
}

int refuse(std::string_view cause) {
  fmt::print(stderr, "slotwise-bench: {}; see --help\n", proto::printable(cause, 1000));
  return 2;
}

bool run(plan wanted) {
  const auto unwritable = [&] { return std::runtime_error("cannot write " + wanted.report_file); };
  // Tried first, and without emptying it, so that neither this run nor the last one is lost.
  if (!wanted.report_file.empty() && !std::ofstream(wanted.report_file, std::ios::app)) {
    throw unwritable();
  }
  report out(wanted.json);
  bool passed = true;
  if (wanted.load) {
    passed = measure_cluster(*wanted.load, out);
  } else {
    wanted.clients.cpus = wanted.servers.cpus = placement::claim();
    const chosen_work work{wanted.work};
    measure_clients(wanted.clients, work, out);
    measure_servers(wanted.servers, wanted.engines, work, out);
  }
  if (wanted.json) fmt::print("{}", out.json());
  if (!wanted.report_file.empty() && !(std::ofstream(wanted.report_file) << out.json()).flush()) {
    throw unwritable();
  }
  return passed;
}

}  // namespace
}  // namespace slotwise::bench

int main(int argc, char** argv) try {
  CLI::App app("Measures the client and the server beside their peers, or loads any cluster.",
               "slotwise-bench");
  slotwise::bench::plan wanted;
  slotwise::bench::flags given;
  slotwise::bench::describe(app, wanted, given);
  try {
    app.parse(argc, argv);
    slotwise::bench::apply(given, wanted);
  } catch (const CLI::ParseError& problem) {
    if (problem.get_exit_code() == 0) return app.exit(problem);
    return slotwise::bench::refuse(slotwise::program::describe_mistake(
        problem.what(), {argv + 1, argv + argc}, app.remaining(true)));
  } catch (const std::exception& mistake) {
    return slotwise::bench::refuse(mistake.what());
  }
  return slotwise::bench::run(wanted) ? 0 : 1;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "slotwise-bench: %s\n", problem.what());
  return 1;
}
