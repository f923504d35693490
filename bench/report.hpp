// Collecting the rounds' figures, and printing their medians.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace slotwise::bench {

/// What one round measured: names such as `p50_us`, with their values. NaN: does not apply.
using figures = std::vector<std::pair<std::string, double>>;

/// The value that `share` of `values` lie at or below. `values` must not be empty.
double percentile(std::vector<double> values, double share);

/// One workload's results.
struct comparison {
  struct row {
    std::string contender;
    std::vector<figures> rounds;
  };

  std::string work;
  std::string description;
  std::vector<row> rows;

  void add(const std::string& contender, figures round);
};

/// A table of medians. The first figure decides the comparison, and also gets its spread and the
/// ratio of slotwise's to each other's.
void print_table(const comparison& results);

/// `server` is what the clients were measured on, and `conditions` what was said above the tables.
void print_json(const std::string& server, const std::vector<std::string>& conditions,
                const std::vector<comparison>& results);

}  // namespace slotwise::bench
