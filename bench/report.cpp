// Medians, spreads and ratios, as a table or as JSON.
#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace slotwise::bench {
namespace {

std::vector<double> column(const comparison::row& row, std::size_t figure) {
  std::vector<double> values;
  values.reserve(row.rounds.size());
  for (const figures& round : row.rounds) values.push_back(round.at(figure).second);
  return values;
}

double median(const comparison::row& row, std::size_t figure) {
  return percentile(column(row, figure), 0.5);
}

std::string number(double value) {
  if (std::isnan(value)) return "-";
  const bool whole = value >= 100 || value == std::floor(value);
  return fmt::format("{:.{}f}", value, whole ? 0 : value >= 10 ? 1 : 2);
}

}  // namespace

double percentile(std::vector<double> values, double share) {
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

void print_table(const comparison& results) {
  if (results.rows.empty()) return;
  const figures& names = results.rows.front().rounds.front();
  const auto ours = std::ranges::find(results.rows, "slotwise", &comparison::row::contender);
  const bool compared = ours != results.rows.end() && results.rows.size() > 1;

  fmt::print("\n{}: {}\n{:18}{:>20}{:>18}", results.work, results.description, "", names[0].first,
             "(least-most)");
  for (std::size_t i = 1; i < names.size(); ++i) fmt::print("  {:>12}", names[i].first);
  fmt::print("{}\n", compared ? "  slotwise/this" : "");
  for (const comparison::row& row : results.rows) {
    const auto [least, most] = std::ranges::minmax(column(row, 0));
    fmt::print("{:18}{:>20}{:>18}", row.contender, number(median(row, 0)),
               fmt::format("({}-{})", number(least), number(most)));
    for (std::size_t i = 1; i < names.size(); ++i) {
      fmt::print("  {:>{}}", number(median(row, i)),
                 std::max<std::size_t>(12, names[i].first.size()));
    }
    if (compared) fmt::print("{:15.2f}", median(*ours, 0) / median(row, 0));
    fmt::print("\n");
  }
  std::fflush(stdout);
}

void print_json(const std::string& server, const std::vector<std::string>& conditions,
                const std::vector<comparison>& results) {
  nlohmann::ordered_json all{{"version", 1}, {"server", server}, {"conditions", conditions}};
  for (const comparison& each : results) {
    for (const comparison::row& row : each.rows) {
      for (std::size_t i = 0; i < row.rounds.front().size(); ++i) {
        all["work"][each.work][row.contender][row.rounds.front()[i].first] = {
            {"median", median(row, i)}, {"rounds", column(row, i)}};
      }
    }
  }
  fmt::print("{}\n", all.dump(2));
}

}  // namespace slotwise::bench
