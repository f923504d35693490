// A drill as text: a line for each second, then the totals and the verdict.
#include <algorithm>
#include <chrono>

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/output.hpp"
#include "drill/wording.hpp"
#include "terminal.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::size_t label_width = 10;
constexpr std::size_t cell_width = 14;

/// One line of the table: a label, then the cells that `cells_of` gives for each contender.
template <class Cells>
void print_row(const report& so_far, std::string_view label, Cells cells_of) {
  const std::size_t width = (so_far.drill.map.shards().size() * cell_width) + 1;
  std::string line = fmt::format("{:{}}", label, label_width);
  for (const contender_report& contender : so_far.contenders) {
    line += fmt::format("|{:{}}", cells_of(contender), width);
  }
  print_line(line.erase(line.find_last_not_of(' ') + 1));
}

}  // namespace

void print_heading(const report& so_far) {
  const scenario& asked = so_far.drill.asked;
  print_line(escaped(fmt::format("{} on {}. {}", asked.name, so_far.engine,
                                 so_far.contenders.empty() ? "No load." : load_text(asked.load))));
  if (so_far.contenders.empty()) return;
  for (std::size_t step = 0; step < so_far.steps.size(); ++step) {
    print_line(
        escaped(fmt::format("At {}: {}", format_duration(so_far.drill.steps[step].when.begin),
                            step_text(so_far, step))));
  }
  print_line(fmt::format("For each shard: calls answered within {}, and p99.\n",
                         format_duration(asked.load.within)));
  print_row(so_far, "", [](const contender_report& contender) { return "  " + contender.name; });
  print_row(so_far, "second", [&](const contender_report& /*contender*/) {
    std::string cells;
    for (std::size_t shard = 0; shard < so_far.drill.map.shards().size(); ++shard) {
      cells += fmt::format("  {:{}}", fmt::format("shard {}", shard), cell_width - 2);
    }
    return cells;
  });
}

void print_latest_second(const report& so_far) {
  const std::size_t second = so_far.contenders.front().seconds.size() - 1;
  const window its{std::chrono::seconds(second), std::chrono::seconds(second + 1)};
  const bool faulty = std::ranges::any_of(
      so_far.drill.steps, [&](const step& each) { return each.when.overlaps(its); });
  print_row(so_far, fmt::format("{:<4}{}", second, faulty ? "fault" : ""),
            [](const contender_report& contender) {
              std::string cells;
              for (const figures& shard : contender.seconds.back()) {
                cells += fmt::format("{:>7}{:>7}", percent_text(shard.percent(), 1),
                                     latency_text(shard.p99));
              }
              return cells;
            });
}

void print_step_event(const report& so_far, const step_event& event) {
  print_line(escaped(fmt::format(
      "{:%T} UTC  {:<6}  {}", fmt::gmtime(std::chrono::system_clock::to_time_t(event.time)),
      event.begins ? "begins" : "ends",
      step_text(so_far, event.step, std::chrono::round<std::chrono::milliseconds>(event.length)))));
}

void print_findings(const report& found) {
  print_line("");
  if (!found.contenders.empty()) {
    print_table(totals_table(found));
    print_line("");
  }
  for (const std::string& line : findings(found)) print_line(escaped(line));
}

void print_conclusion(const report& found) {
  for (const std::string& line : fail_back_notes(found)) print_line(escaped(line));
  const std::vector<objective>& goals = found.drill.asked.objectives;
  if (found.complete && !found.contenders.empty() && goals.size() > 1) {
    const contender_report& slotwise = found.contenders.front();
    for (std::size_t goal = 0; goal < goals.size(); ++goal) {
      print_line(fmt::format("{}: {}",
                             meets(slotwise.objectives[goal], goals[goal]) ? "Met" : "Missed",
                             objective_text(found, slotwise, goal)));
    }
  }
  const verdict outcome = verdict_of(found);
  print_line(escaped_lines(fmt::format("{}: {}", outcome.word, outcome.reason)));
}

}  // namespace slotwise::program::drill
