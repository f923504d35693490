// Collecting the rounds' figures, and printing their medians.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace slotwise::bench {

/// What one round measured: names such as `p50_us`, with their values. NaN: does not apply.
using figures = std::vector<std::pair<std::string, double>>;

/// The value that `share` of `values` lie at or below. NaN if there are none.
double percentile(std::vector<double> values, double share);

/// One workload's results. The first row's figures are the columns.
struct comparison {
  struct row {
    std::string contender;
    std::vector<figures> rounds;
  };

  std::string work;
  std::string description;
  /// The figures that are shown first, each with its spread and its ratios. Empty: the first one.
  std::vector<std::string> deciding;
  std::vector<row> rows;

  void add(const std::string& contender, figures round);
};

/// All the results of a run.
class report {
public:
  /// Unless it is `quiet`, it prints conditions and tables as they come.
  explicit report(bool quiet) noexcept : quiet_(quiet) {}

  void say(const std::string& condition);
  void publish(comparison results);

  std::string json() const;

private:
  bool quiet_;
  std::vector<std::string> conditions_;
  std::vector<comparison> results_;
};

}  // namespace slotwise::bench
