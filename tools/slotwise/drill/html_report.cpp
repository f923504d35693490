// A drill as one HTML page, with no script and no other file.
#include <chrono>
#include <string>
#include <vector>

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <slotwise/options.hpp>

#include "drill/output.hpp"
#include "drill/wording.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { margin: 0; background: #f4f5f7; color: #1f2933; overflow-wrap: anywhere;
       font: 15px/1.5 system-ui, Helvetica, Arial, sans-serif; }
main { max-width: 942px; margin: 0 auto; padding: 24px 16px; }
h1 { margin: 0; font-size: 26px; }
h2 { margin: 0 0 6px; font-size: 16px; }
p, ul { margin: 4px 0; }
ul { padding-left: 20px; }
section, figure { margin: 14px 0 0; background: #fff; border: 1px solid #d5dae0; border-radius: 8px;
                  overflow-x: auto; break-inside: avoid; }
section { padding: 14px 16px; }
svg { display: block; width: 100%; min-width: 720px; height: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 16px 5px 0; text-align: left; vertical-align: top; overflow-wrap: normal; }
th { color: #66727f; font-size: 13px; font-weight: 400; }
td { border-top: 1px solid #e7eaee; }
table + table { margin-top: 14px; }
.faint { color: #66727f; font-size: 13px; }
.met { color: #0f766e; font-weight: 600; }
.missed { color: #b9263a; font-weight: 600; }
.verdict { border-left: 6px solid; }
.verdict b { margin-right: 8px; font-size: 22px; }
.verdict span, .verdict p { color: #1f2933; font-weight: 400; }
</style>
)";

std::string element(std::string_view tag, std::string_view text, std::string_view kind = "") {
  const std::string attribute = kind.empty() ? "" : fmt::format(R"( class="{}")", kind);
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attribute, markup_text(text));
}

/// The first row has the headings.
std::string html_table(const std::vector<std::vector<std::string>>& rows) {
  std::string html = "<table>\n";
  for (const std::vector<std::string>& row : rows) {
    html += "<tr>\n";
    for (const std::string& cell : row) {
      html += element(&row == rows.data() ? "th" : "td", cell,
                      cell == "met" || cell == "missed" ? cell : "");
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string section(std::string_view heading, const std::string& html) {
  return "<section>\n" + element("h2", heading) + html + "</section>\n";
}

std::string heading_of(const report& found) {
  const scenario& asked = found.drill.asked;
  const topology& map = found.drill.map;
  return element("h1", "Drill: " + asked.name) +
         (asked.description.empty() ? "" : element("p", asked.description)) +
         element("p",
                 fmt::format("{:%F %T} UTC · {} · {} shards, {} nodes · {}",
                             fmt::gmtime(std::chrono::system_clock::to_time_t(found.began)),
                             found.engine, map.shards().size(), map.node_count(),
                             load_text(asked.load)),
                 "faint");
}

std::string verdict_section(const report& found) {
  const verdict outcome = verdict_of(found);
  std::string html =
      fmt::format("<section class=\"verdict {}\">\n", found.passed() ? "met" : "missed") +
      element("b", outcome.word) + element("span", outcome.reason);
  for (std::size_t step = 0; step < found.steps.size(); ++step) {
    html +=
        element("p", fmt::format("At {}: {}", format_duration(found.drill.steps[step].when.begin),
                                 step_text(found, step)));
  }
  return html + "</section>\n";
}

std::string totals_section(const report& found) {
  std::string html = html_table(totals_table(found));
  if (!found.complete) return section("Totals", html);
  const std::vector<objective>& goals = found.drill.asked.objectives;
  std::vector<std::vector<std::string>> rows{{"client", "objective", "result"}};
  for (const contender_report& contender : found.contenders) {
    for (std::size_t goal = 0; goal < goals.size(); ++goal) {
      rows.push_back({contender.name,
                      meets(contender.objectives[goal], goals[goal]) ? "met" : "missed",
                      objective_text(found, contender, goal)});
    }
  }
  return section("Totals", html + html_table(rows));
}

std::string findings_section(const report& found) {
  std::string html = "<ul>\n";
  for (const std::string& line : findings(found)) html += element("li", line);
  for (const std::string& line : fail_back_notes(found)) html += element("li", line);
  return section("Afterwards", html + "</ul>\n");
}

std::string method_note(const report& found) {
  std::string note =
      "Calls are due at fixed times, whatever became of earlier ones, so latency includes any wait "
      "for a free thread. A target is a shard whose primary a step strikes; the others are "
      "healthy.";
  if (found.contenders.size() > 1) {
    note +=
        " The shared pool is offered the same calls at the same time: five workers that all "
        "shards share, as behind a proxy. It follows no redirect, and has no part in the verdict.";
  }
  return element("p", note, "faint");
}

}  // namespace

std::string html_page(const report& found) {
  return fmt::format(
      "{}{}<main>\n{}{}<figure>\n{}</figure>\n<figure>\n{}</figure>\n{}{}<br>\n{}</main>\n</"
      "html>\n",
      page_head,
      element("title", fmt::format("{}: {}", verdict_of(found).word, found.drill.asked.name)),
      heading_of(found), verdict_section(found), availability_chart(found), latency_chart(found),
      totals_section(found), findings_section(found), method_note(found));
}

}  // namespace slotwise::program::drill
