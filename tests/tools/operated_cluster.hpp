// The fixture of tests that start a cluster of slotwise-servers, and work on it, with `slotwise`.
#pragma once

#include <iostream>

#include <slotwise/local/run_files.hpp>
#include <slotwise/local/wait.hpp>

#include "programs.hpp"

namespace slotwise::test {

class operated_cluster : public with_cluster_directory<::testing::Test> {
protected:
  void SetUp() override {
    if (!local::find_etcd()) go_without("needs etcd-server");
  }

  void TearDown() override {
    for (int n = 0; HasFailure() && exists(directory / ("node-" + std::to_string(n))); ++n) {
      std::cout << "--- " << address_of(n) << '\n'
                << local::read_file(directory / ("node-" + std::to_string(n)) / local::log_file);
    }
    local::stop_servers(directory, std::chrono::seconds(3), "node-");
    with_cluster_directory::TearDown();
  }

  /// The lease is one that a loaded machine does not miss.
  ::testing::AssertionResult up(words flags) const {
    flags.insert(flags.end(), {"--lease", "10s"});
    return exited_with(run_slotwise(up_command(flags)), 0);
  }

  /// What follows `slotwise`, for a subcommand of `cluster`.
  words command_for(words arguments) const {
    arguments.insert(arguments.begin(), "cluster");
    arguments.insert(arguments.end(), {"--dir", directory});
    return arguments;
  }
  local::finished_process operate(const words& arguments) const {
    return run_slotwise(command_for(arguments));
  }
  ::testing::AssertionResult does(const words& arguments) const {
    return exited_with(operate(arguments), 0);
  }
  ::testing::AssertionResult refuses(const words& arguments, std::string_view cause) const {
    const auto ran = operate(arguments);
    return ran.status == 1 ? contains(ran.errors, cause) : exited_with(ran, 1);
  }
  json status() const { return json::parse(operate({"status", "--json"}).output); }

  std::string address_of(int number) const { return "127.0.0.1:" + std::to_string(port + number); }
  std::string url() const { return address_of(0) + "?timeout=30s"; }
};

}  // namespace slotwise::test
