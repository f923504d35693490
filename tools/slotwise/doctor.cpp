// `slotwise doctor`: surveys a cluster twice, runs the checks, and lists what they find.
#include <algorithm>
#include <array>
#include <string_view>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "doctor/checks.hpp"
#include "json_output.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "usage/url.hpp"

namespace slotwise::program {
namespace doctor {
namespace {

struct check {
  std::string_view name;
  verdict (*run)(const evidence&);
};

constexpr std::string_view coverage_check = "uncovered-slots";

constexpr auto checks = std::to_array<check>({
    {"unreachable", check_reach},
    {coverage_check, check_coverage},
    {"disagreement", check_agreement},
    {"disk", check_disks},
    {"lost-copy", check_replicas},
    {"space", check_space},
    {"certificate", check_certificates},
    {"shared-zone", check_copies_by_zone},
    {"crowded-zone", check_primaries_by_zone},
    {"hot-slot", check_hot_slots},
    {"large-slot", check_large_slots},
    {"slow-command", check_slow_commands},
});

struct diagnosis {
  std::size_t nodes = 0;
  std::vector<std::pair<std::string_view, finding>> findings;
  std::vector<std::pair<std::string_view, std::string>> gaps;
};

diagnosis examine(const doctor_arguments& arguments) try {
  const options settings = read_url(arguments.url);
  surveyor nodes(settings);
  const survey before = nodes.take(survey_depth::thorough);
  std::this_thread::sleep_for(arguments.sample);
  const survey after = nodes.take(survey_depth::thorough);
  const std::vector<slot_load> slots = slot_loads(before, after);

  diagnosis made{.nodes = after.nodes.size()};
  for (const check& each : checks) {
    if (std::ranges::count(arguments.ignored, each.name) > 0) continue;
    verdict found = each.run({before, after, slots, settings, arguments.limits});
    for (finding& one : found.findings) made.findings.emplace_back(each.name, std::move(one));
    if (!found.gap.empty()) made.gaps.emplace_back(each.name, std::move(found.gap));
  }
  return made;
} catch (const bad_result_access& failed) {
  if (failed.error().kind() != errc::no_owner) throw;
  return {.findings = {{coverage_check, uncovered(every_slot())}}};
}

void print(const diagnosis& made) {
  for (const auto& [name, found] : made.findings) {
    print_line(escaped(fmt::format("{}: {}.", name, found.problem)));
    print_line(escaped(fmt::format("  {}.", found.cure)));
  }
  for (const auto& [name, cause] : made.gaps) {
    print_line(escaped(fmt::format("Not fully checked for {}, since {}", name, cause)));
  }
  if (made.nodes == 0) return;
  const std::size_t count = made.findings.size();
  print_line(fmt::format("{} in {}.", count == 0 ? "No findings" : counted(count, "finding"),
                         counted(made.nodes, "node")));
}

json json_of(const diagnosis& made) {
  json report = {{"nodes", made.nodes}, {"findings", json::array()}, {"gaps", json::array()}};
  for (const auto& [name, found] : made.findings) {
    report["findings"].push_back(
        {{"check", name}, {"problem", found.problem}, {"cure", found.cure}});
  }
  for (const auto& [name, cause] : made.gaps) {
    report["gaps"].push_back({{"check", name}, {"cause", cause}});
  }
  return report;
}

}  // namespace

std::vector<std::string> check_names() {
  std::vector<std::string> names;
  names.reserve(checks.size());
  for (const check& each : checks) names.emplace_back(each.name);
  return names;
}

}  // namespace doctor

exit_status run(const doctor_arguments& arguments) {
  const doctor::diagnosis made = doctor::examine(arguments);
  if (made.findings.empty() && arguments.quiet) return exit_status::done;
  if (arguments.json) {
    print_json(doctor::json_of(made));
  } else {
    doctor::print(made);
  }
  return made.findings.empty() ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program
