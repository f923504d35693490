// Waits for nodes to rejoin, finds the failovers, and fails back.
#include "drill/aftermath.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "drill/fault.hpp"
#include "drill/schedule.hpp"
#include "terminal.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_recovery = 2min;

/// Whether the shard of `node` serves, and its members all have the roles that the map gives them.
bool has_its_place(drilled_cluster& cluster, const address& node, const topology& map) {
  const shard* const its = shard_with(node, map);
  if (its == nullptr || !cluster.is_in_step(node)) return false;
  const auto leads = [&](const node_info& copy) { return cluster.is_primary(copy.endpoint); };
  return leads(its->primary) && std::ranges::none_of(its->replicas, leads) &&
         cluster.control()->del(absent_key_in(*its, map));
}

/// As comes_true, but a signal that is new ends the wait too.
bool comes_true_unless(interruption& stop, const std::function<bool()>& condition, duration limit) {
  bool holds = false;
  const auto is_over = [&] {
    holds = condition();
    return holds || stop.happened_anew();
  };
  return comes_true(is_over, limit) && holds;
}

/// Gives a node that does not get there in good time, or before the next signal, if any.
std::optional<address> await_places(drilled_cluster& cluster, const std::set<address>& nodes,
                                    interruption& stop) {
  auto missing = nodes.begin();
  const auto all_placed = [&] {
    const auto map = cluster.map_now();
    missing = std::ranges::find_if(
        nodes, [&](const address& node) { return !map || !has_its_place(cluster, node, *map); });
    return missing == nodes.end();
  };
  if (nodes.empty() || comes_true(all_placed, 3s)) return std::nullopt;
  print_notice(fmt::format("waiting up to {} for {} to rejoin its shard; Ctrl-C ends the wait",
                           format_duration(longest_recovery), missing->to_string()));
  if (comes_true_unless(stop, all_placed, longest_recovery)) return std::nullopt;
  return *missing;
}

std::string fail_back_command(drilled_cluster& cluster, const address& node) {
  const std::string to = shell_word(node.to_string());
  if (!cluster.is_slotwise()) {
    // The URL may hold a password.
    const options login = cluster.load_options();
    return fmt::format("slotwise cli {} --node {} CLUSTER FAILOVER",
                       login.auth || login.tls.enabled ? R"("$SLOTWISE_URL")" : to, to);
  }
  const cluster_flags& flags = cluster.controller_flags();
  std::string line = "slotwise cluster failover --to " + to;
  if (!flags.name_a_cluster()) return line + " --meta URLS";
  for (const auto& [name, value] :
       {std::pair("--meta", flags.meta), std::pair("--dir", flags.directory),
        std::pair("--meta-user", flags.user),
        std::pair("--meta-password-file", flags.password_file),
        std::pair("--meta-ca", flags.ca_file), std::pair("--meta-cert", flags.cert_file),
        std::pair("--meta-key", flags.key_file)}) {
    if (!value.empty()) line += fmt::format(" {} {}", name, shell_word(value));
  }
  return line;
}

void promote(drilled_cluster& cluster, const node_info& node, interruption& stop) {
  print_notice("failing back to " + node.endpoint.to_string());
  if (cluster.is_slotwise()) {
    local::cluster_keys keys = cluster.controller("failing back");
    return keys.carry_out({.kind = control::request_kind::failover,
                           .shard = std::string(keys.state().shard_of(node.id.text)),
                           .node = node.id.text});
  }
  // Valkey gives an attempt up after 5 s, and says so only in its log.
  constexpr int attempts = 10;
  std::string cause = "see its log";
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const auto asked = cluster.ask(node.endpoint, cmd::call<void>("CLUSTER", "FAILOVER"));
    if (!asked) cause = asked.error().message();
    if (comes_true([&] { return cluster.is_primary(node.endpoint); }, asked ? 6s : 1s)) return;
    if (stop.happened_anew()) throw std::runtime_error("interrupted before it was promoted");
  }
  throw std::runtime_error("it was not promoted: " + cause);
}

/// Nothing if Ctrl-C or the end of the input comes first.
std::string read_answer(interruption& stop) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  while (::poll(&input, 1, 100) <= 0) {
    if (stop.happened()) return "";
  }
  std::array<char, 256> line{};
  const auto size = ::read(STDIN_FILENO, line.data(), line.size());
  return proto::to_lower({line.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
}

}  // namespace

void find_failovers(drilled_cluster& cluster, report& found, interruption& stop) {
  std::set<address> struck;
  for (const planned_step& each : found.drill.steps) {
    if (find_fault(each.fault)->risks_failover) struck.insert(each.nodes.begin(), each.nodes.end());
  }
  if (const auto missing = await_places(cluster, struck, stop)) {
    found.problems.push_back(missing->to_string() + " has not rejoined its shard yet: see its log");
  }
  const auto now = cluster.map_now();
  if (!now) return;
  auto& changes = found.failovers.emplace();
  for (std::size_t number = 0; const shard& was : found.drill.map.shards()) {
    const shard* const is = now->owner(was.slots.front().first);
    if (is != nullptr && is->primary.endpoint != was.primary.endpoint) {
      changes.push_back({number, was.primary.endpoint, is->primary.endpoint});
      changes.back().forced = cluster.was_forced_out(was.primary.endpoint);
      if (found.drill.is_target[number]) {
        changes.back().command = fail_back_command(cluster, was.primary.endpoint);
      }
    }
    ++number;
  }
}

void fail_back(drilled_cluster& cluster, report& found, interruption& stop) {
  if (!found.failovers) return;
  for (failover& change : *found.failovers) {
    if (change.command.empty()) continue;
    try {
      promote(cluster, found.drill.map.shards()[change.shard].primary, stop);
      if (const auto missing = await_places(cluster, {change.from, change.to}, stop)) {
        throw std::runtime_error(missing->to_string() + " has not found its place yet");
      }
      change.failed_back = true;
    } catch (const std::runtime_error& failure) {
      found.problems.push_back(
          fmt::format("failing back to {}: {}", change.from.to_string(), failure.what()));
    }
  }
}

bool operator_wants_fail_back(drilled_cluster& cluster, const report& found, interruption& stop) {
  const bool can = !cluster.is_slotwise() || cluster.controller_flags().name_a_cluster();
  const bool attended = ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 &&
                        !is_in_background(STDIN_FILENO);
  const auto is_ours = [](const failover& change) { return !change.command.empty(); };
  if (!can || !attended || stop.happened() || !found.failovers ||
      std::ranges::none_of(*found.failovers, is_ours)) {
    return false;
  }
  print_line("Fail back now? [y/N]");
  const std::string answer = read_answer(stop);
  return answer == "y\n" || answer == "yes\n";
}

}  // namespace slotwise::program::drill
