// Running the project's programs as a user would, and the clusters to run them against.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/cluster.hpp>

#include "support/test_engine.hpp"

namespace slotwise::test {

using words = std::vector<std::string>;
using nlohmann::json;

inline words followed_by(words first, const words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

std::filesystem::path bin_directory();

local::finished_process run_slotwise(words arguments, std::string_view input = {},
                                     const words& environment = {});

/// A program that runs while the test does something to it.
class background_program {
public:
  /// `arguments` start with its name in bin_directory(), or with a path.
  explicit background_program(words arguments, const words& environment = {},
                              const std::filesystem::path& input = {});

  /// Throws if it does not print `text` in good time.
  void wait_for_output(std::string_view text) const { wait_for("output", text); }
  void wait_for_errors(std::string_view text) const { wait_for("errors", text); }

  void signal(int number) { process_.signal(number); }

  /// Waits for its end.
  local::finished_process finish();

private:
  void wait_for(std::string_view stream, std::string_view text) const;

  local::temporary_directory files_;
  local::process process_;
};

/// A document for each line.
std::vector<json> json_lines(const std::string& output);

::testing::AssertionResult contains(std::string_view text, std::string_view part);
::testing::AssertionResult exited_with(const local::finished_process& program, int status);

/// The state letter that `ps` would show.
char process_state(pid_t process);

/// The first of 100 free ports, below those that the kernel hands out by itself.
std::uint16_t free_port_range();

/// A directory and ports for `slotwise cluster up`. What runs there is stopped after the test.
template <class Fixture>
class with_cluster_directory : public Fixture {
protected:
  void TearDown() override { local::stop_servers(directory); }

  words up_command(const words& flags) const {
    return followed_by({"cluster", "up", "--dir", directory, "--port", std::to_string(port)},
                       flags);
  }
  local::finished_process down() const {
    return run_slotwise({"cluster", "down", "--dir", directory, "--json"});
  }
  local::admin node(int number) const {
    return local::admin({"127.0.0.1", static_cast<std::uint16_t>(port + number)});
  }

  const local::temporary_directory scratch;
  const std::filesystem::path directory = scratch.path() / "a cluster's $HOME";
  std::uint16_t port = free_port_range();
};

/// Three shards with a replica each, shared by the tests of one suite. They leave its shape be.
class on_suite_cluster : public needs_engine {
protected:
  static local::cluster& cluster();

  /// With zones, and a timeout that a loaded machine does not reach, unless `options` has one.
  static std::string url(const std::string& options = "timeout=20s");

  /// The `n`th of a series of keys in `shard`.
  static std::string key_in(std::size_t shard, int n = 0);

  static void TearDownTestSuite() { shared_cluster.reset(); }

private:
  static inline std::unique_ptr<local::cluster> shared_cluster;
};

}  // namespace slotwise::test
