// Medians, spreads and ratios, as a table or as JSON.
#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace slotwise::bench {
namespace {

std::vector<double> column(const comparison::row& row, const std::string& figure) {
  std::vector<double> values;
  for (const figures& round : row.rounds) {
    const auto found = std::ranges::find(round, figure, &figures::value_type::first);
    if (found != round.end() && !std::isnan(found->second)) values.push_back(found->second);
  }
  return values;
}

double median(const comparison::row& row, const std::string& figure) {
  std::vector<double> values = column(row, figure);
  if (values.empty()) return std::nan("");
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The row that the others are compared with, if there is one.
const comparison::row* ours_in(const comparison& results) {
  const auto ours = std::ranges::find(results.rows, "slotwise", &comparison::row::contender);
  return ours != results.rows.end() && results.rows.size() > 1 ? &*ours : nullptr;
}

// A figure that is shown as 0.00, such as one stray allocation in 10,000 calls, gives no ratio.
double ratio(const comparison::row& ours, const comparison::row& other, const std::string& figure) {
  const double theirs = median(other, figure);
  return std::abs(theirs) < 0.005 ? std::nan("") : median(ours, figure) / theirs;
}

std::string number(double value) {
  if (!std::isfinite(value)) return "-";
  const bool whole = value >= 100 || value == std::floor(value);
  return fmt::format("{:.{}f}", value, whole ? 0 : value >= 10 ? 1 : 2);
}

std::string spread(const std::vector<double>& rounds) {
  return fmt::format("({}-{})", number(percentile(rounds, 0)), number(percentile(rounds, 1)));
}

void print_table(const comparison& results) {
  std::vector<std::string> lines{fmt::format("{:18}", "")};
  for (const auto& row : results.rows) lines.push_back(fmt::format("{:18}", row.contender));
  const auto add_column = [&](const std::string& heading, const auto& cell_of) {
    std::vector<std::string> cells{heading};
    for (const comparison::row& row : results.rows) cells.push_back(cell_of(row));
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, cell.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      lines[i] += fmt::format("  {:>{}}", cells[i], width);
    }
  };
  const auto add_medians = [&](const std::string& figure) {
    add_column(figure, [&](const auto& row) { return number(median(row, figure)); });
  };

  const figures& all = results.rows.front().rounds.front();
  std::vector<std::string> deciding = results.deciding;
  if (deciding.empty()) deciding.push_back(all.front().first);
  const comparison::row* const ours = ours_in(results);
  for (const std::string& figure : deciding) {
    add_medians(figure);
    add_column("(least-most)", [&](const auto& row) { return spread(column(row, figure)); });
    if (ours == nullptr) continue;
    add_column("slotwise/this", [&](const auto& row) { return number(ratio(*ours, row, figure)); });
  }
  for (const auto& [figure, value] : all) {
    if (std::ranges::count(deciding, figure) == 0) add_medians(figure);
  }

  fmt::print("\n{}: {}\n", results.work, results.description);
  for (const std::string& line : lines) fmt::print("{}\n", line);
}

}  // namespace

double percentile(std::vector<double> values, double share) {
  if (values.empty()) return std::nan("");
  const auto rank =
      static_cast<std::ptrdiff_t>(std::ceil(share * static_cast<double>(values.size())));
  const auto at = values.begin() + std::max<std::ptrdiff_t>(rank - 1, 0);
  std::ranges::nth_element(values, at);
  return *at;
}

void comparison::add(const std::string& contender, figures round) {
  auto found = std::ranges::find(rows, contender, &row::contender);
  if (found == rows.end()) found = rows.insert(found, {contender, {}});
  found->rounds.push_back(std::move(round));
}

void report::say(const std::string& condition) {
  conditions_.push_back(condition);
  if (!quiet_) fmt::print("{}\n", condition);
  std::fflush(stdout);
}

void report::publish(comparison results) {
  if (results.rows.empty()) return;
  if (!quiet_) print_table(results);
  std::fflush(stdout);
  results_.push_back(std::move(results));
}

std::string report::json() const {
  using document = nlohmann::ordered_json;
  document all{{"version", 1}, {"conditions", conditions_}, {"work", document::object()}};
  for (const comparison& each : results_) {
    const comparison::row* const ours = ours_in(each);
    for (const comparison::row& row : each.rows) {
      for (const auto& figure : row.rounds.front()) {
        const std::string& name = figure.first;
        document& entry = all["work"][each.work][row.contender][name];
        entry = {{"median", median(row, name)}, {"rounds", column(row, name)}};
        if (ours != nullptr) entry["slotwise_over_this"] = ratio(*ours, row, name);
      }
    }
  }
  return all.dump(2, ' ', false, document::error_handler_t::replace) + '\n';
}

}  // namespace slotwise::bench
