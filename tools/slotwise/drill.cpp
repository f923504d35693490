// `slotwise drill`: runs a scenario's faults under load, and checks its objectives.
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>
#include <slotwise/prometheus.hpp>

#include "drill/aftermath.hpp"
#include "drill/built_in.hpp"
#include "drill/drilled_cluster.hpp"
#include "drill/output.hpp"
#include "drill/precautions.hpp"
#include "drill/runner.hpp"
#include "drill/scenario_file.hpp"
#include "random_id.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace {

/// The drill's keys, for as long as it runs.
class stored_keys {
public:
  stored_keys(drill::drilled_cluster& cluster, const drill::schedule& calls)
      : cluster_(cluster), keys_(calls.keys()) {
    batch<void> writes;
    for (const std::string& key : keys_) writes.add(cmd::set(key, calls.value(), calls.ttl()));
    for (const auto& written : cluster_.control()->exec(writes)) written.value();
  }

  stored_keys(const stored_keys&) = delete;
  stored_keys& operator=(const stored_keys&) = delete;
  ~stored_keys() { cluster_.control()->del(keys_); }

private:
  drill::drilled_cluster& cluster_;
  const std::vector<std::string>& keys_;
};

/// Opened before the drill, so that a wrong name costs no run.
class report_file {
public:
  explicit report_file(std::string name) : name_(std::move(name)), file_(name_, std::ios::binary) {
    if (!file_) throw local::failure("cannot write the --report", errno);
  }

  void write(const drill::report& found) {
    file_ << (name_.ends_with(".svg") ? availability_chart(found) : html_page(found)) << std::flush;
    if (!file_) throw local::failure("cannot write the --report", errno);
  }

private:
  std::string name_;
  std::ofstream file_;
};

std::string unique_prefix() { return fmt::format("slotwise-drill:{:016x}:", random_id()); }

/// Nothing for a built-in one, which depends on the cluster.
std::optional<drill::scenario> scenario_in_file(const std::string& name) {
  if (drill::is_built_in(name)) return std::nullopt;
  if (std::error_code unseen; !std::filesystem::exists(name, unseen) && !unseen) {
    // It may be a misplaced URL.
    const bool secret = name.find_first_of("@:=") != std::string::npos;
    throw usage_error(fmt::format("--scenario takes a file{}, or one of {}",
                                  secret ? "" : fmt::format(" (there is no {})", escaped(name)),
                                  drill::built_in_names()));
  }
  return drill::read_scenario(name);
}

drill::scenario with_load_flags(drill::scenario asked, const drill::settings& wanted) {
  if (wanted.given.contains("--rate")) asked.load.rate = wanted.load.rate;
  if (wanted.given.contains("--threads")) asked.load.threads = wanted.load.threads;
  if (wanted.given.contains("--writes")) asked.load.write_percent = wanted.load.write_percent;
  if (wanted.given.contains("--within")) asked.load.within = wanted.load.within;
  return asked;
}

void check_plan(const drill::plan& plan, const drill::settings& wanted) {
  if (!wanted.no_load) return plan.require_watched_shards();
  for (const drill::planned_step& each : plan.steps) {
    if (each.fault != "delay") continue;
    throw usage_error(each.place +
                      "only the drill's own load feels the fault delay: leave out "
                      "--no-load, or choose latency");
  }
}

void warn_of_failover(const drill::plan& plan, const drill::settings& wanted,
                      drill::drilled_cluster& cluster) {
  const std::string warning = failover_warning(plan, cluster);
  if (warning.empty()) return;
  if (wanted.fail_back && cluster.is_slotwise()) cluster.controller("--fail-back");
  print_notice(warning);
}

std::optional<metrics_server> enter_contenders(drill::runner& runner, const drill::plan& plan,
                                               const drill::settings& wanted,
                                               const options& connection) {
  const std::size_t threads = plan.asked.load.threads;
  auto ours = threads == 0 ? drill::make_async_load(connection)
                           : drill::make_blocking_load(connection, threads);
  const stats_source counters = ours->stats().value();
  runner.enter("slotwise", std::move(ours));
  if (wanted.compare) {
    runner.enter("shared pool of five", drill::make_shared_pool_load(connection, plan.map));
  }
  if (wanted.metrics_port == 0) return std::nullopt;
  const address place{"127.0.0.1", wanted.metrics_port};
  return metrics_server::start(place.to_string(), counters).value();
}

/// Leaves the cluster as it was, but for failovers.
void carry_out(const drill_arguments& arguments, drill::drilled_cluster& cluster,
               drill::report& found, std::optional<report_file>& file, interruption& stop) {
  const drill::settings& wanted = arguments.settings;
  const drill::schedule calls(found.drill.asked, found.drill.map, unique_prefix());
  std::optional<stored_keys> keys;
  {
    drill::runner runner(calls, found);
    // Undone first, so that no load has to wait for its timeouts.
    drill::injector faults(cluster, found.drill, calls);
    found.steps = faults.describe();
    warn_of_failover(found.drill, wanted, cluster);
    const auto metrics =
        wanted.no_load ? std::nullopt
                       : enter_contenders(runner, found.drill, wanted, cluster.load_options());
    if (!wanted.report_file.empty()) file.emplace(wanted.report_file);
    if (!wanted.no_load) keys.emplace(cluster, calls);
    if (!arguments.json) print_heading(found);
    runner.run(faults, stop, !arguments.json);
  }
  find_failovers(cluster, found, stop);
}

}  // namespace

exit_status run(const drill_arguments& arguments) {
  const drill::settings& wanted = arguments.settings;
  const auto from_file = scenario_in_file(wanted.scenario);
  require_fitting_flags(wanted);
  const options connection = read_url(arguments.url);

  interruption stop;
  drill::drilled_cluster cluster(connection, arguments.cluster);
  if (!arguments.yes) drill::require_loopback(connection.seeds, cluster.map());
  const drill::plan plan(
      with_load_flags(from_file ? *from_file : built_in_scenario(wanted, cluster), wanted),
      cluster.map());
  check_plan(plan, wanted);

  drill::report found{.drill = plan, .engine = cluster.engine()};
  std::optional<report_file> file;
  carry_out(arguments, cluster, found, file, stop);
  // Before anything is printed, which fails if the terminal has gone.
  if (wanted.fail_back) fail_back(cluster, found, stop);
  if (!arguments.json) {
    print_findings(found);
    if (!wanted.fail_back && operator_wants_fail_back(cluster, found, stop)) {
      fail_back(cluster, found, stop);
    }
    print_conclusion(found);
  } else {
    print_as_json(found);
  }
  if (file) file->write(found);
  return found.passed() ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program
