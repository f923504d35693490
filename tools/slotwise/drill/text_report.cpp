// A drill as text: a line for each second, then the totals and the verdict.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/output.hpp"
#include "terminal.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::size_t label_width = 10;
constexpr std::size_t cell_width = 14;

/// Rounded down, so that 100% means every call.
std::string percent_text(std::optional<double> percent, int decimals) {
  if (!percent) return "-";
  if (*percent >= 100) return "100%";
  const double scale = std::pow(10, decimals);
  return fmt::format("{:.{}f}%", std::floor((*percent * scale) + 1e-9) / scale, decimals);
}

std::string p99_text(const figures& calls) {
  if (!calls.p99) return "-";
  const double ms = std::chrono::duration<double, std::milli>(*calls.p99).count();
  return fmt::format("{:.{}f}ms", ms, ms < 9.95 ? 1 : 0);
}

/// One line of the table: a label, then the cells that `cells_of` gives for each contender.
template <class Cells>
void print_row(const report& so_far, std::string_view label, Cells cells_of) {
  std::string line = fmt::format("{:{}}", label, label_width);
  for (const contender_report& contender : so_far.contenders) {
    line += fmt::format("|{:{}}", cells_of(contender), (so_far.primaries.size() * cell_width) + 1);
  }
  print_line(line.erase(line.find_last_not_of(' ') + 1));
}

void print_totals(const report& found) {
  std::vector<std::vector<std::string>> rows{
      {"during the fault", "healthy shards", "p99", "after first second",
       fmt::format("shard {}", found.wanted.shard), "all calls"}};
  for (const contender_report& contender : found.contenders) {
    const window_score& score = contender.during_fault;
    rows.push_back({contender.name, percent_text(score.healthy.percent(), 2),
                    p99_text(score.healthy),
                    percent_text(contender.after_first_second.healthy.percent(), 2),
                    percent_text(score.target.percent(), 2), percent_text(score.all.percent(), 2)});
  }
  print_table(rows);
}

void print_failovers(const report& found) {
  if (!found.failovers) {
    print_line("The cluster did not answer afterwards, so check it for a failover.");
    return;
  }
  if (found.failovers->empty()) print_line("There was no failover.");
  for (const failover& change : *found.failovers) {
    print_line(escaped(fmt::format("Shard {} failed over from {} to {}.", change.shard,
                                   change.from.to_string(), change.to.to_string())));
  }
}

std::string verdict(const report& found) {
  if (found.interrupted) return "INTERRUPTED: the fault is undone, and there is no verdict.";
  const figures& healthy = found.contenders.front().during_fault.healthy;
  if (healthy.calls == 0) return "FAIL: no call was due on a healthy shard: raise --rate or --for.";
  return fmt::format("{}: healthy shards answered {} of {} calls within {}; the objective is {}%.",
                     found.passed() ? "PASS" : "FAIL", healthy.answered, healthy.calls,
                     format_duration(found.wanted.within), found.wanted.objective_percent);
}

}  // namespace

void print_heading(const report& so_far) {
  const settings& wanted = so_far.wanted;
  print_line(escaped(fmt::format(
      "{} GET/s, {}. Shard {} ({}) is {} for {}.", wanted.rate,
      wanted.threads == 0 ? "async" : fmt::format("{} blocking threads", wanted.threads),
      wanted.shard, so_far.primaries[wanted.shard].to_string(), so_far.effect,
      format_duration(wanted.length))));
  print_line(fmt::format("For each shard: calls answered within {}, and p99.\n",
                         format_duration(wanted.within)));
  print_row(so_far, "", [](const contender_report& contender) { return "  " + contender.name; });
  print_row(so_far, "second", [&](const contender_report& /*contender*/) {
    std::string cells;
    for (std::size_t shard = 0; shard < so_far.primaries.size(); ++shard) {
      cells += fmt::format("  {:{}}", fmt::format("shard {}", shard), cell_width - 2);
    }
    return cells;
  });
}

void print_latest_second(const report& so_far) {
  const std::size_t second = so_far.contenders.front().seconds.size() - 1;
  const bool faulty = so_far.fault.contains(std::chrono::seconds(second));
  print_row(so_far, fmt::format("{:<4}{}", second, faulty ? "fault" : ""),
            [](const contender_report& contender) {
              std::string cells;
              for (const figures& shard : contender.seconds.back()) {
                cells +=
                    fmt::format("{:>7}{:>7}", percent_text(shard.percent(), 1), p99_text(shard));
              }
              return cells;
            });
}

void print_summary(const report& found) {
  print_line("");
  print_totals(found);
  print_line("");
  const contender_report& slotwise = found.contenders.front();
  if (slotwise.in_zone_percent) {
    print_line(fmt::format("{} of the whole drill's reads stayed in the client's zone.",
                           percent_text(slotwise.in_zone_percent, 2)));
  }
  if (!slotwise.first_healthy_failure.empty()) {
    print_line("First failure on a healthy shard: " + escaped(slotwise.first_healthy_failure));
  }
  print_failovers(found);
  print_line(verdict(found));
}

}  // namespace slotwise::program::drill
