// Puts a drill's plan and figures into words.
#include "drill/wording.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>

#include "drill/fault.hpp"
#include "terminal.hpp"

namespace slotwise::program::drill {

std::string percent_text(std::optional<double> percent, int decimals) {
  if (!percent) return "-";
  if (*percent >= 100) return "100%";
  const double scale = std::pow(10, decimals);
  return fmt::format("{:.{}f}%", std::floor((*percent * scale) + 1e-9) / scale, decimals);
}

std::string latency_text(std::optional<duration> latency) {
  if (!latency) return "-";
  const double ms = in_milliseconds(*latency);
  return fmt::format("{:.{}f}ms", ms, ms < 9.95 ? 1 : 0);
}

std::string_view name_of(shard_group shards) {
  constexpr std::array<std::string_view, 3> names = {"healthy", "target", "all"};
  return names.at(static_cast<std::size_t>(shards));
}

std::string load_text(const load_shape& load) {
  const std::string calls =
      load.write_percent == 0 ? fmt::format("{} GET/s", load.rate)
                              : fmt::format("{} calls/s ({}% SET)", load.rate, load.write_percent);
  return fmt::format(
      "{} of {} values, {}.", calls, proto::format_size(load.value_bytes),
      load.threads == 0 ? "async" : fmt::format("from {} blocking threads", load.threads));
}

std::string step_text(const report& found, std::size_t step, std::optional<duration> length) {
  const planned_step& planned = found.drill.steps[step];
  return fmt::format("{} is {} for {}.", planned.target, found.steps[step].effect,
                     format_duration(length.value_or(planned.when.length())));
}

std::string objective_text(const report& found, const contender_report& contender,
                           std::size_t goal) {
  const scenario& asked = found.drill.asked;
  const objective& wanted = asked.objectives[goal];
  const figures& calls = contender.objectives[goal];
  const std::string span = wanted.when == asked.faults()
                               ? ""
                               : fmt::format(" from {} to {}", format_duration(wanted.when.begin),
                                             format_duration(wanted.when.end));
  if (calls.calls == 0) {
    return fmt::format("no call was due on {} shards{}: raise the rate, or take longer.",
                       name_of(wanted.shards), span);
  }
  return fmt::format(
      "{} shards answered {} of {} calls within {}{}{}; the objective is {}%{}.",
      name_of(wanted.shards), calls.answered, calls.calls, format_duration(asked.load.within), span,
      wanted.p99 && calls.p99 ? ", with a p99 of " + format_duration(*calls.p99) : "",
      wanted.percent, wanted.p99 ? ", and a p99 of " + format_duration(*wanted.p99) : "");
}

std::vector<std::vector<std::string>> totals_table(const report& found) {
  const std::vector<objective>& goals = found.drill.asked.objectives;
  std::vector<std::vector<std::string>> rows{{"during the fault", "healthy shards", "their p99",
                                              "target shards", "all calls",
                                              goals.size() == 1 ? "objective" : "objectives"}};
  for (const contender_report& contender : found.contenders) {
    const std::string_view outcome = contender.missed(goals) == 0 ? "met" : "missed";
    rows.push_back(
        {contender.name, percent_text(contender.healthy.percent(), 2),
         latency_text(contender.healthy.p99), percent_text(contender.target.percent(), 2),
         percent_text(contender.all.percent(), 2), std::string(found.complete ? outcome : "-")});
  }
  return rows;
}

std::vector<std::string> findings(const report& found) {
  std::vector<std::string> lines;
  for (std::size_t number = 0; const planned_step& planned : found.drill.steps) {
    const std::string_view counts = find_fault(planned.fault)->counts;
    const std::uint64_t count = found.steps[number++].count;
    if (count != 0) lines.push_back(fmt::format("{}, {}: {}.", planned.target, counts, count));
  }
  if (!found.contenders.empty()) {
    const contender_report& slotwise = found.contenders.front();
    if (slotwise.in_zone_percent) {
      lines.push_back(percent_text(slotwise.in_zone_percent, 2) +
                      " of the whole drill's reads stayed in the client's zone.");
    }
    if (!slotwise.first_failure.empty()) {
      lines.push_back("The first failure that counted: " + slotwise.first_failure);
    }
  }
  lines.insert(lines.end(), found.drill.asked.unchecked.begin(), found.drill.asked.unchecked.end());
  if (!found.failovers) {
    lines.emplace_back("The cluster did not answer afterwards, so check it for a failover.");
    return lines;
  }
  if (found.failovers->empty()) lines.emplace_back("There was no failover.");
  for (const failover& change : *found.failovers) {
    if (change.forced) {
      lines.push_back(fmt::format(
          "No replica took over shard {} by itself, so the drill forced a failover from {} to {}.",
          change.shard, change.from.to_string(), change.to.to_string()));
      continue;
    }
    lines.push_back(fmt::format("Shard {} failed over from {} to {}{}.", change.shard,
                                change.from.to_string(), change.to.to_string(),
                                change.command.empty() ? ", although no step struck it" : ""));
  }
  return lines;
}

std::vector<std::string> fail_back_notes(const report& found) {
  std::vector<std::string> lines;
  for (const failover& change : found.failovers.value_or(std::vector<failover>())) {
    if (change.failed_back) {
      lines.push_back(
          fmt::format("Shard {} has failed back to {}.", change.shard, change.from.to_string()));
    } else if (!change.command.empty()) {
      lines.push_back(fmt::format("To fail shard {} back: {}", change.shard, change.command));
    }
  }
  return lines;
}

verdict verdict_of(const report& found) {
  if (!found.problems.empty()) {
    return {"ERROR", fmt::format("{}", fmt::join(found.problems, "; and "))};
  }
  if (!found.complete) return {"INTERRUPTED", "the faults are undone, and there is no verdict."};
  if (found.contenders.empty()) return {"DONE", "the faults are undone."};

  const std::vector<objective>& goals = found.drill.asked.objectives;
  const std::size_t missed = found.contenders.front().missed(goals);
  std::string reason = goals.size() == 1 ? objective_text(found, found.contenders.front(), 0)
                                         : fmt::format("{} of {} objectives met.",
                                                       goals.size() - missed, goals.size());
  for (const std::size_t shard : found.missed_takeovers()) {
    reason += fmt::format(" No replica was seen to take over shard {} by itself.", shard);
  }
  if (!found.drill.asked.unchecked.empty()) {
    reason += found.drill.asked.takeovers.empty() ? " Takeover was not checked."
                                                  : " Takeover was not checked for every shard.";
  }
  return {found.passed() ? "PASS" : "FAIL", reason};
}

std::string markup_text(std::string_view text) {
  std::string safe;
  for (const char c : escaped(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

}  // namespace slotwise::program::drill
