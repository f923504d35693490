// Running the project's programs as a user would, and the clusters to run them against.
#include "programs.hpp"

#include <iostream>
#include <random>
#include <sstream>
#include <stdexcept>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

namespace slotwise::test {

std::filesystem::path bin_directory() { return SLOTWISE_BIN_DIR; }

local::finished_process run_slotwise(words arguments, std::string_view input,
                                     const words& environment) {
  const local::temporary_directory scratch;
  local::write_file(scratch.path() / "input", input);
  arguments.insert(arguments.begin(), "slotwise");
  return background_program(std::move(arguments), environment, scratch.path() / "input").finish();
}

background_program::background_program(words arguments, const words& environment,
                                       const std::filesystem::path& input) {
  arguments.front() = bin_directory() / arguments.front();
  process_ = local::process({.arguments = std::move(arguments),
                             .environment = environment,
                             .input = input,
                             .output = files_.path() / "output",
                             .errors = files_.path() / "errors"});
}

void background_program::wait_for(std::string_view stream, std::string_view text) const {
  const auto printed = [&](std::string_view name) {
    return local::read_file(files_.path() / name);
  };
  if (local::eventually([&] { return contains(printed(stream), text); }, std::chrono::minutes(1))) {
    return;
  }
  throw std::runtime_error("the program did not print '" + std::string(text) + "', but:\n" +
                           printed("output") + printed("errors"));
}

local::finished_process background_program::finish() {
  const auto status = process_.wait(std::chrono::minutes(3));
  if (!status) throw std::runtime_error("the program did not end");
  return {*status, local::read_file(files_.path() / "output"),
          local::read_file(files_.path() / "errors")};
}

std::vector<json> json_lines(const std::string& output) {
  std::vector<json> documents;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) documents.push_back(json::parse(line));
  return documents;
}

::testing::AssertionResult contains(std::string_view text, std::string_view part) {
  return ::testing::AssertionResult(text.find(part) != std::string_view::npos)
         << "looked for '" << part << "' in:\n"
         << text;
}

::testing::AssertionResult exited_with(const local::finished_process& program, int status) {
  return ::testing::AssertionResult(program.status == status)
         << "it exited with " << program.status << " after printing:\n"
         << program.output << program.errors;
}

char process_state(pid_t process) {
  const std::string stat = local::read_file("/proc/" + std::to_string(process) + "/stat");
  return stat.empty() ? 'X' : stat.at(stat.rfind(')') + 2);
}

std::uint16_t free_port_range() {
  std::random_device random;
  while (true) {
    const auto first = static_cast<std::uint16_t>(10000 + (random() % 100 * 100));
    try {
      for (std::uint16_t port = first; port < first + 100; ++port) local::reserved_port{port};
      return first;
    } catch (const local::failure& taken) {
      std::cout << taken.what() << "; trying other ports\n";
    }
  }
}

local::cluster& on_suite_cluster::cluster() {
  if (!shared_cluster) {
    shared_cluster = std::make_unique<local::cluster>(local::cluster_options{
        .node = {.engine = test_engine()}, .replicas = 1, .node_timeout = std::chrono::minutes(5)});
  }
  return *shared_cluster;
}

std::string on_suite_cluster::url(const std::string& options) {
  return cluster().url() + "?zones=" + cluster().zone_map() + "&" + options;
}

std::string on_suite_cluster::key_in(std::size_t shard, int n) {
  const std::string prefix = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  for (int number = 0;; ++number) {
    std::string key = prefix + ':' + std::to_string(number);
    if (cluster().shard_of(key) == shard && n-- == 0) return key;
  }
}

}  // namespace slotwise::test
