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
  return percentile(column(row, figure), 0.5);
}

// The row that the others are compared with, if there is one.
const comparison::row* ours_in(const comparison& results) {
  const auto ours = std::ranges::find(results.rows, "slotwise", &comparison::row::contender);
  return ours != results.rows.end() && results.rows.size() > 1 ? &*ours : nullptr;
}

std::string number(double value) {
  if (!std::isfinite(value)) return "-";
  const bool whole = value >= 100 || value == std::floor(value);
  return fmt::format("{:.{}f}", value, whole ? 0 : value >= 10 ? 1 : 2);
}

void print_table(const comparison& results) {
  const figures& names = results.rows.front().rounds.front();
  const std::string& first = names.front().first;
  const comparison::row* const ours = ours_in(results);

  fmt::print("\n{}: {}\n{:20}{:>20}{:>18}{}", results.work, results.description, "", first,
             "(least-most)", ours != nullptr ? "  slotwise/this" : "");
  for (std::size_t i = 1; i < names.size(); ++i) fmt::print("  {:>10}", names[i].first);
  fmt::print("\n");
  for (const comparison::row& row : results.rows) {
    const std::vector<double> rounds = column(row, first);
    fmt::print(
        "{:20}{:>20}{:>18}", row.contender, number(median(row, first)),
        fmt::format("({}-{})", number(percentile(rounds, 0)), number(percentile(rounds, 1))));
    if (ours != nullptr) fmt::print("{:>15}", number(median(*ours, first) / median(row, first)));
    for (std::size_t i = 1; i < names.size(); ++i) {
      fmt::print("  {:>{}}", number(median(row, names[i].first)),
                 std::max<std::size_t>(10, names[i].first.size()));
    }
    fmt::print("\n");
  }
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
        if (ours != nullptr) entry["slotwise_over_this"] = median(*ours, name) / median(row, name);
      }
    }
  }
  return all.dump(2, ' ', false, document::error_handler_t::replace) + '\n';
}

}  // namespace slotwise::bench
