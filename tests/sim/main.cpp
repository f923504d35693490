// slotwise-sim: any number of seeds, the replay of one, and the figures for a large cluster.
#include <iostream>
#include <optional>
#include <string_view>
#include <vector>

#include <slotwise/proto/text.hpp>

#include "sim/random/run.hpp"
#include "sim/scale/report.hpp"

namespace slotwise::sim {
namespace {

constexpr std::string_view usage = R"(Runs the client's core against a model cluster.

  slotwise-sim seeds COUNT [FIRST]   random runs with faults, from seed FIRST (1) on
  slotwise-sim replay SEED           one of them again, with every event
  slotwise-sim scale                 memory and CPU time of one client at 2,000 nodes
  slotwise-sim fleet CLIENTS         that many clients through two outages (3 MiB each)

Example: slotwise-sim seeds 10000
)";

int run_seeds(std::uint64_t count, std::uint64_t first) {
  std::uint64_t calls = 0;
  std::uint64_t failed = 0;
  for (std::uint64_t seed = first; seed - first < count; ++seed) {
    std::cerr << "seed " << seed << '\r';  // What is left on the screen after a crash.
    const run_report report = run_seed(seed);
    calls += report.calls;
    if (report.violation.empty()) continue;
    ++failed;
    std::cout << "seed " << seed << ": " << report.violation << '\n' << std::flush;
  }
  std::cout << count << " seeds, " << calls << " calls, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}

// The exit status, or nothing if there is no such job.
std::optional<int> run_job(std::string_view job, const std::vector<std::uint64_t>& numbers) {
  const std::size_t count = numbers.size();
  if (job == "seeds" && (count == 1 || count == 2)) {
    return run_seeds(numbers[0], count == 2 ? numbers[1] : 1);
  }
  if (job == "replay" && count == 1) {
    return run_seed(numbers[0], &std::cout).violation.empty() ? 0 : 1;
  }
  if (job == "scale" && count == 0) {
    report_scale(std::cout);
  } else if (job == "fleet" && count == 1) {
    report_fleet(numbers[0], std::cout);
  } else if (job == "--help") {
    std::cout << usage;
  } else {
    return std::nullopt;
  }
  return 0;
}

int run_command_line(const std::vector<std::string_view>& words) {
  std::vector<std::uint64_t> numbers;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto number = proto::parse_number<std::uint64_t>(words[i]);
    if (!number) {
      std::cerr << "slotwise-sim: " << proto::printable(words[i]) << " is not a whole number\n";
      return 2;
    }
    numbers.push_back(*number);
  }
  const auto status = run_job(words.empty() ? "" : words.front(), numbers);
  if (!status) std::cerr << usage;
  return status.value_or(2);
}

}  // namespace
}  // namespace slotwise::sim

int main(int argc, char** argv) { return slotwise::sim::run_command_line({argv + 1, argv + argc}); }
