// What the tests of `import`, `backup` and `restore` share: servers, data, and reading the output.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <slotwise/client.hpp>

#include "programs.hpp"

namespace slotwise::test {

/// A run of the program with `--json`.
struct transfer_run : local::finished_process {
  explicit transfer_run(local::finished_process ended) : finished_process(std::move(ended)) {}

  json totals() const { return json_lines(output).back(); }

  /// The outcome of each key that it listed.
  std::map<std::string, std::string> listed() const {
    std::map<std::string, std::string> keys;
    for (const json& line : json_lines(output)) {
      if (line.contains("key")) keys[line["key"]] = line["outcome"];
    }
    return keys;
  }

  /// The check and the name of each warning, as lines.
  std::string warnings() const {
    std::string all;
    for (const json& line : json_lines(output)) {
      for (const json& each : line.value("preflight", json::array())) {
        EXPECT_TRUE(each.contains("problem")) << each;
        all += each["check"].get<std::string>() + ' ' + each["name"].get<std::string>() + '\n';
      }
    }
    return all;
  }
};

using listed_keys = std::map<std::string, std::string>;

class with_transfers : public ::testing::Test {
protected:
  void SetUp() override {
    for (const char* name : {"redis7", "redis8", "valkey"}) {
      if (!local::find_engine(name)) return go_without(std::string(name) + " is not installed");
    }
  }

  static local::server_options engine_named(const char* name, words config = {}) {
    config.emplace_back("enable-debug-command yes");
    return {.engine = local::require_engine(name), .config = std::move(config)};
  }

  static std::string url_of(const local::server& node) { return node.address().to_string(); }

  /// A transfer sets its own limits on time, but for the one on a dial.
  static std::string patient(const std::string& url) {
    if (url == "-") return url;
    return url + (url.find('?') == std::string::npos ? '?' : '&') + "connect_timeout=30s";
  }
  static client connect(const std::string& url) {
    return client::connect(patient(url) + "&timeout=2m&dead_after=2m&stall_after=30s&slow_factor=0")
        .value();
  }

  static transfer_run transfer(const words& command, const words& flags = {},
                               const words& environment = {}) {
    return transfer_run(
        run_slotwise(followed_by(followed_by(command, flags), {"--json"}), {}, environment));
  }

  words import_command(const std::string& from, const std::string& to) const {
    return {"import", "--from", patient(from), "--to", patient(to), "--state", state_file};
  }

  /// `command key` and then `count` times `row`, in whose words `#` stands for the row's number.
  static void fill(client& db, const std::string& command, const std::string& key,
                   std::size_t count, const words& row) {
    for (std::size_t next = 0; next < count;) {
      words elements;
      for (const std::size_t stop = std::min(count, next + 2000); next < stop; ++next) {
        for (std::string word : row) {
          if (word.front() == '#') word.replace(0, 1, std::to_string(next));
          elements.push_back(std::move(word));
        }
      }
      db.call(command, key, elements).value();
    }
  }

  const local::temporary_directory scratch;
  const std::string state_file = scratch.path() / "state";
  const std::string backup_file = scratch.path() / "backup";
};

}  // namespace slotwise::test
