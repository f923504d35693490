// The scenarios that come with the program: one step each, which the flags adjust.
#include "drill/built_in.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

enum class struck : std::uint8_t { primary, zone, every_node };

struct built_in {
  std::string_view name;
  std::string_view description;
  struck target;
  std::string_view fault;
  /// What --fault may put in its place.
  std::array<std::string_view, 7> alternatives{};
  bool expects_failover = false;
  std::uint32_t write_percent = 0;
};

constexpr auto built_ins = std::to_array<built_in>({
    {.name = "slow-shard",
     .description =
         "One primary stops answering, or answers late. The other shards must not notice.",
     .target = struck::primary,
     .fault = "auto",
     .alternatives = {"stall", "pause", "latency", "busy", "errors", "delay", "none"}},
    {.name = "slow-disk",
     .description = "One primary's writes wait for its disk. The other shards must not notice.",
     .target = struck::primary,
     .fault = "disk-latency",
     .write_percent = 20},
    {.name = "frozen-node",
     .description = "One primary's process stands still. The other shards must not notice.",
     .target = struck::primary,
     .fault = "freeze"},
    {.name = "killed-primary",
     .description = "One primary dies. A replica must take over, and the other shards not notice.",
     .target = struck::primary,
     .fault = "kill",
     .expects_failover = true},
    {.name = "lost-zone",
     .description = "All nodes of a zone fall silent. The other zones must carry on.",
     .target = struck::zone,
     .fault = "freeze",
     .alternatives = {"freeze", "kill", "stall", "pause"},
     .expects_failover = true},
    {.name = "resharding",
     .description = "Slots move to another shard and back. No caller must notice.",
     .target = struck::primary,
     .fault = "reshard"},
    {.name = "reconnect-storm",
     .description = "Every node drops all of its clients, again and again. No caller must notice.",
     .target = struck::every_node,
     .fault = "disconnect"},
});

const built_in* find_built_in(std::string_view name) {
  const auto* const found = std::ranges::find(built_ins, name, &built_in::name);
  return found == built_ins.end() ? nullptr : found;
}

void forbid_flags(const settings& wanted, std::initializer_list<std::string_view> flags,
                  std::string_view beside) {
  for (const std::string_view flag : flags) {
    if (!wanted.given.contains(flag)) continue;
    throw usage_error(fmt::format("{} does not go with {}: leave it out", flag, beside));
  }
}

void require_alternative(const built_in& chosen, std::string_view fault) {
  const auto* const first = chosen.alternatives.begin();
  const auto* const last = std::ranges::find(chosen.alternatives, "");
  if (std::find(first, last, fault) != last) return;
  const auto* const own = std::ranges::find(built_ins, fault, &built_in::fault);
  throw usage_error(fmt::format(
      "with {}, --fault takes one of {}{}", chosen.name, fmt::join(first, last, ", "),
      own == built_ins.end() || own == &chosen ? ""
                                               : fmt::format("; try --scenario {}", own->name)));
}

step step_of(const built_in& chosen, const settings& wanted, drilled_cluster& cluster) {
  step only{.when = {lead_in, lead_in + wanted.length},
            .fault = wanted.fault.empty() ? std::string(chosen.fault) : wanted.fault,
            .delay = wanted.delay};
  const node_info& first = cluster.map().shards().front().primary;
  if (only.fault == "disk-latency" && !injects_faults(cluster, first.endpoint)) {
    only.fault = "write-pause";
  }
  if (chosen.target == struck::primary) only.shard = wanted.shard;
  if (chosen.target == struck::zone) {
    only.zone = wanted.zone.empty() ? first.zone : wanted.zone;
    if (only.zone.empty()) {
      throw std::runtime_error(
          "the nodes announce no zones: add zones=ADDRESS=ZONE,... to the connection string");
    }
  }
  return only;
}

/// What can be asked of the shards whose primaries a step takes away.
struct succession {
  std::optional<duration> time;       ///< By when their replicas should serve, if any should.
  std::vector<std::size_t> expected;  ///< Those with a replica that the step spares.
  std::vector<std::size_t> heirless;
  std::vector<std::string> unchecked;
};

succession succession_after(const step& only, const settings& wanted, drilled_cluster& cluster) {
  using namespace std::chrono_literals;
  const auto not_checked = [](std::string_view why) {
    return succession{.unchecked = {fmt::format("Takeover was not checked: {}.", why)}};
  };
  if (!find_fault(only.fault)->risks_failover) {
    return not_checked(fmt::format("the fault {} causes no failover", only.fault));
  }
  const auto is_spared = [&](const node_info& node) { return !strikes(only, cluster.map(), node); };
  succession found;
  for (std::size_t number = 0; number < cluster.map().shards().size(); ++number) {
    const shard& each = cluster.map().shards()[number];
    if (is_spared(each.primary)) continue;
    // A replica that is down already excuses nothing: to find that out is what a drill is for.
    if (std::ranges::any_of(each.replicas, is_spared) || cluster.has_unlisted_replica(each)) {
      found.expected.push_back(number);
      continue;
    }
    found.heirless.push_back(number);
    found.unchecked.push_back(
        fmt::format("Takeover was not checked for shard {}: {}.", number,
                    each.replicas.empty() ? "it has no replica" : "all its copies are struck"));
  }
  if (found.expected.empty()) {
    return found.heirless.empty() ? not_checked("no primary is struck") : found;
  }
  const auto rule = cluster.failover_rule();
  if (!rule && wanted.no_load) return found;
  if (!rule) {
    throw std::runtime_error(
        "no replica can take over, since this cluster runs on a topology file: put it on etcd, or "
        "choose --scenario frozen-node, a scenario file or --no-load");
  }
  // Time to notice, to agree and to vote, and for clients to learn the outcome.
  found.time = std::chrono::ceil<std::chrono::seconds>((rule->likely() * 3 / 2) + 4s);
  if (wanted.given.contains("--for") && only.when.length() < *found.time + 1s) {
    return not_checked(
        fmt::format("the fault is too short for one, so leave out --for or give it at least {}",
                    format_duration(*found.time + 1s)));
  }
  return found;
}

}  // namespace

bool is_built_in(const std::string& name) { return find_built_in(name) != nullptr; }

std::string built_in_names() {
  std::vector<std::string_view> names;
  names.reserve(built_ins.size());
  for (const built_in& each : built_ins) names.push_back(each.name);
  return fmt::format("{}", fmt::join(names, ", "));
}

void require_fitting_flags(const settings& wanted) {
  if (wanted.no_load) {
    forbid_flags(wanted,
                 {"--rate", "--threads", "--writes", "--within", "--objective", "--compare",
                  "--report", "--metrics-port"},
                 "--no-load");
  }
  const built_in* const chosen = find_built_in(wanted.scenario);
  if (chosen == nullptr) {
    return forbid_flags(wanted, {"--shard", "--zone", "--for", "--fault", "--delay", "--objective"},
                        "a scenario file, which has its own steps and objectives");
  }
  if (chosen->target != struck::primary) forbid_flags(wanted, {"--shard"}, chosen->name);
  if (chosen->target != struck::zone) forbid_flags(wanted, {"--zone"}, chosen->name);
  if (chosen->alternatives.front().empty()) forbid_flags(wanted, {"--fault"}, chosen->name);
  if (wanted.given.contains("--fault")) require_alternative(*chosen, wanted.fault);
  const fault_kind& kind = *find_fault(wanted.fault.empty() ? chosen->fault : wanted.fault);
  if (kind.parameter != "delay" && wanted.given.contains("--delay")) {
    throw usage_error("--delay needs --fault delay or latency, or --scenario slow-disk");
  }
}

scenario built_in_scenario(const settings& wanted, drilled_cluster& cluster) {
  using namespace std::chrono_literals;
  const built_in& chosen = *find_built_in(wanted.scenario);
  step only = step_of(chosen, wanted, cluster);
  const succession heirs =
      chosen.expects_failover ? succession_after(only, wanted, cluster) : succession();
  const std::optional<duration> takeover = heirs.time;
  if (takeover && !wanted.given.contains("--for")) only.when.end = lead_in + *takeover + 1s;

  const bool spares_a_shard = std::ranges::any_of(cluster.map().shards(), [&](const shard& each) {
    return !strikes(only, cluster.map(), each.primary);
  });
  const bool harmless = only.fault == "reshard" || only.fault == "disconnect";
  scenario made{.name = std::string(chosen.name),
                .description = std::string(chosen.description),
                .load = {.write_percent = chosen.write_percent},
                .steps = {only}};
  if (!wanted.no_load) made.unchecked = heirs.unchecked;
  if (spares_a_shard || !takeover) {
    made.objectives.push_back(
        {harmless ? shard_group::all : shard_group::healthy, only.when, wanted.objective_percent});
  }
  if (takeover) {
    made.objectives.push_back({.shards = shard_group::target,
                               .when = {lead_in + *takeover, only.when.end},
                               .percent = wanted.objective_percent,
                               .exempt = heirs.heirless});
    if (!wanted.no_load) made.takeovers = heirs.expected;
  }
  return made;
}

}  // namespace slotwise::program::drill
