// slotwise-bench: measures the client and the server beside their peers, or loads any cluster.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/version.hpp>

#include "clients/client_work.hpp"
#include "clients/contenders.hpp"
#include "cluster_load.hpp"
#include "servers/server_work.hpp"
#include "usage/mistake.hpp"
#include "usage/url.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::bench {
namespace {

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
  double seconds = 1;
  double soak_minutes = 30;
  std::optional<std::size_t> value_bytes;
  std::optional<std::uint64_t> keys;
  std::optional<std::string> url;
  load_shape shape{.key_prefix = "slotwise-bench:", .keys = 100'000, .write_percent = 10};
  std::string distribution = "uniform";
  bool no_fill = false;
};

void append(name_list& to, const name_list& more) { to.insert(to.end(), more.begin(), more.end()); }

// CLI11's ranges let NaN through.
CLI::Validator between(double least, double most) {
  const std::string range = fmt::format("{} to {}", least, most);
  return {[=](const std::string& text) {
            const double number = std::strtod(text.c_str(), nullptr);
            return number >= least && number <= most ? "" : "give a number from " + range;
          },
          range};
}

CLI::Validator size_up_to(std::uint64_t most_bytes) {
  const std::string range = "1 to " + proto::format_size(most_bytes);
  return {[=](std::string& text) -> std::string {
            const auto bytes = proto::parse_quantity(text, proto::size_units());
            if (!bytes || *bytes < 1 || *bytes > static_cast<double>(most_bytes)) {
              return "give a size from " + range + ", such as 100 or 16KiB";
            }
            text = std::to_string(static_cast<std::uint64_t>(*bytes));
            return {};
          },
          range};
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
  group.add_option("--elements", wanted.servers.elements, "Of a large value, for collections")
      ->capture_default_str()
      ->check(between(5000, 5e6));
  group
      .add_option("--memory-mib", wanted.servers.chosen_memory_mib,
                  "The disk stores' limit, if not 600 for 2 million keys; 0 is none")
      ->check(between(0, 1 << 24));
  group.add_option("--soak-minutes", given.soak_minutes, "How long soak lasts")
      ->capture_default_str()
      ->check(between(0, 10'000));
}

void describe_load(CLI::App& group, flags& given) {
  CLI::Option* const url = group.add_option(
      "--url", given.url, "The cluster, or - for $SLOTWISE_URL. It gets keys that last an hour");
  const auto add = [&](const char* name, auto& value, const char* help) {
    return group.add_option(name, value, help)->capture_default_str()->needs(url);
  };
  add("--writes", given.shape.write_percent, "Percent of the calls that are SETs, and not GETs")
      ->check(between(0, 100));
  add("--distribution", given.distribution, "How keys are chosen")
      ->check(CLI::IsMember({"uniform", "zipf"}));
  CLI::Option* const rate =
      add("--rate", given.shape.per_second, "Calls a second, whether or not they are answered")
          ->check(between(1, 1e7));
  add("--in-flight", given.shape.in_flight, "Without --rate: the calls kept under way")
      ->check(between(1, 1e5))
      ->excludes(rate);
  add("--prefix", given.shape.key_prefix, "What the keys begin with");
  group.add_flag("--no-fill", given.no_fill, "Do not first set every key, at full speed")
      ->needs(url);
}

void describe(CLI::App& app, plan& wanted, flags& given) {
  app.set_version_flag("--version", "slotwise-bench " SLOTWISE_VERSION_STRING);
  app.add_option("--rounds", given.rounds, "Rounds to take the median of")
      ->capture_default_str()
      ->check(between(1, 1000));
  app.add_option("--seconds", given.seconds, "Length of a timed round")
      ->capture_default_str()
      ->check(between(0.01, 3600));
  app.add_option("--value-size", given.value_bytes, "Of each value: 100, for servers 1KiB")
      ->transform(size_up_to(65536));
  app.add_option("--keys", given.keys,
                 "Keys for --url (100,000) or in a server (2 million; its sizes follow)")
      ->check(between(1, 1e9));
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
      "  slotwise-bench --work server --keys 100000 --seconds 0.3\n"
      "  slotwise-bench --url valkey://127.0.0.1:7000 --rate 20000 --distribution zipf");
}

cluster_load load_from(const flags& given) {
  cluster_load load{program::read_url(*given.url), given.shape, !given.no_fill, given.rounds,
                    from_seconds(given.seconds)};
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
  wanted.servers.round_time = wanted.clients.round_time = from_seconds(given.seconds);
  wanted.clients.soak_time = from_seconds(60 * given.soak_minutes);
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
