// The fault that kills a server which `cluster up` started, and starts it again.
#include <algorithm>
#include <csignal>
#include <functional>
#include <sstream>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/process.hpp>
#include <slotwise/local/run_files.hpp>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/rest.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> process_strings(pid_t process, std::string_view file) {
  std::istringstream text(local::read_file(fmt::format("/proc/{}/{}", process, file)));
  std::vector<std::string> strings;
  for (std::string next; std::getline(text, next, '\0');) strings.push_back(next);
  return strings;
}

/// All that it takes to bring a server back.
struct doomed_server {
  pid_t process = 0;
  local::process_options again;
  std::vector<address> heirs;  ///< Copies that hold its keys meanwhile. None if its disk does.
};

std::vector<address> heirs_of(const fault_site& site) {
  std::vector<address> heirs;
  for (const node_info& copy : members_of(*shard_with(site.node, site.drill.map))) {
    const bool spared = std::ranges::none_of(site.drill.steps, [&](const planned_step& other) {
      return other.when.overlaps(site.wanted.when) && other.involves(copy.endpoint);
    });
    if (spared && site.cluster.is_in_step(copy.endpoint)) heirs.push_back(copy.endpoint);
  }
  if (!heirs.empty()) return heirs;
  throw std::runtime_error(fmt::format(
      "killing {} would lose its keys, since no other copy of its shard is in step and spared: "
      "give the shard a replica, or freeze the node instead",
      site.node.to_string()));
}

/// Valkey comes back from its config file, which lacks what CONFIG SET and ACL SETUSER have done.
void save_settings(const fault_site& site) {
  const auto saved = site.cluster.ask(site.node, cmd::call<void>("CONFIG", "REWRITE"));
  if (saved) return;
  throw std::runtime_error(
      fmt::format("{} would come back without the settings that it was given while it ran: let it "
                  "do CONFIG REWRITE, or freeze the node instead ({})",
                  site.node.to_string(), saved.error().message()));
}

doomed_server examine(const fault_site& site) {
  const pid_t process = site.cluster.process_of(site.node);
  const auto directory = directory_of_local_node(process);
  if (!directory) {
    throw std::runtime_error(
        fmt::format("{} was not started by your `slotwise cluster up`, so the drill could not "
                    "bring it back as it is: freeze the node instead",
                    site.node.to_string()));
  }
  doomed_server found{
      .process = process,
      .again = {.directory = *directory, .output = *directory / local::log_file, .detached = true}};
  if (site.cluster.is_slotwise()) {
    found.again.arguments = process_strings(process, "cmdline");
    found.again.environment = process_strings(process, "environ");
  } else {
    // Valkey writes over its command line.
    found.again.arguments = {site.cluster.info(site.node, "server", "executable"),
                             site.cluster.info(site.node, "server", "config_file")};
    found.heirs = heirs_of(site);
  }
  if (found.again.arguments.empty() || !local::find_program(found.again.arguments.front())) {
    throw std::runtime_error(
        fmt::format("the program that {} runs is gone, so it could not be started again",
                    site.node.to_string()));
  }
  if (!site.cluster.is_slotwise()) save_settings(site);
  return found;
}

/// A Valkey primary that came back before it was replaced would have its replicas copy its
/// emptiness.
void await_succession(const fault_site& site, const std::vector<address>& heirs) {
  const auto one_leads = [&] {
    return std::ranges::any_of(heirs,
                               [&](const address& heir) { return site.cluster.is_primary(heir); });
  };
  if (heirs.empty() || one_leads()) return;
  site.cluster.note_forced_failover(site.node);
  // The first needs the votes of most primaries, and the second none.
  for (const std::string_view way : {"FORCE", "TAKEOVER"}) {
    site.cluster.ask(heirs.front(), cmd::call<void>("CLUSTER", "FAILOVER", way));
    if (comes_true(one_leads, way == "FORCE" ? 6s : 60s)) return;
  }
  throw std::runtime_error(
      fmt::format("no replica took over from {}, so it stays down: it would come back empty, and "
                  "empty its replicas",
                  site.node.to_string()));
}

void revive(const fault_site& site, const local::process_options& again) {
  local::process server(again);
  local::write_pid_file(again.directory, server.pid());
  const auto answers = [&] { return !site.cluster.info(site.node, "server", "run_id").empty(); };
  const bool is_back =
      comes_true([&] { return !server.running() || answers(); }, 2min) && server.running();
  server.release();
  if (is_back) return;
  throw std::runtime_error(fmt::format("{} has not come back; its log ends:\n{}",
                                       site.node.to_string(),
                                       local::end_of_log(local::read_file(again.output))));
}

std::uint64_t keep_down(const fault_site& site, const std::stop_token& stop,
                        clock::time_point until) {
  const doomed_server server = examine(site);
  if (::kill(server.process, SIGKILL) != 0) throw local::failure("cannot kill the server", errno);
  rest_until(stop, until);
  // If it outlasts this, the new process says so in its log.
  static_cast<void>(comes_true([&] { return !directory_of_local_node(server.process); }, 1min));
  await_succession(site, server.heirs);
  revive(site, server.again);
  return 1;
}

}  // namespace

fault make_kill_fault(const fault_site& site) {
  examine(site);
  return {"killed, and down", std::bind_front(&keep_down, site)};
}

}  // namespace slotwise::program::drill
