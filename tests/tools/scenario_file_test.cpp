// Scenario files, as people type and save them.
#include "drill/scenario_file.hpp"

#include <gtest/gtest.h>

#include <slotwise/local/files.hpp>

#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

class scenario_file : public ::testing::Test {
protected:
  scenario read(std::string_view text) const {
    local::write_file(file, text);
    return read_scenario(file);
  }

  std::string refusal(std::string_view text) const try {
    read(text);
    return "it was accepted";
  } catch (const usage_error& mistake) {
    return mistake.what();
  }

  const local::temporary_directory scratch;
  const std::string file = scratch.path() / "game day.json";
};

TEST_F(scenario_file, the_manuals_example_is_valid) {
  const std::string manual = local::read_file(SLOTWISE_DOCS "/drill.md");
  const auto start = manual.find("```json") + 7;
  const scenario example = read(manual.substr(start, manual.find("```", start) - start));
  EXPECT_EQ(example.steps.size(), 3U);
  EXPECT_EQ(example.objectives.size(), 2U);
}

TEST_F(scenario_file, reads_the_same_however_it_was_typed_or_saved) {
  for (
      const std::string_view text : {
          R"({"version":1,"load":{"rate":50,"value_size":"8KiB"},"steps":[{"for":"1.5s",)"
          R"("fault":"latency","delay":"50ms","zone":"zürich"}],)"
          R"("objectives":[{"shards":"all","percent":99.9}]})",

          "\uFEFF// Saved on Windows\r\n{\r\n\t\"version\" : 1.0,\r\n"
          "\t\"steps\" : [ { \"zone\" : \"z\\u00fcrich\", \"fault\" : \"latency\", /* \" */\r\n"
          "\t\t\"at\" : \"1000 ms\", \"for\" : \"1500MS\", \"delay\" : \"0.05 s\" } ],\r\n"
          "\t\"load\" : { \"rate\" : \"50\", \"value_size\" : \"8 KB\", \"within\" : null },\r\n"
          "\t\"objectives\" : [ { \"shards\" : \"all\", \"percent\" : \"99.9%\" } ]\r\n}\r\n\r\n",

          "{\r\u00a0\u00a0\"version\":\u00a01\u00a0,\r\"load\": {\"rate\": 5e1, \"value_size\": "
          "\"8kb\"},\r"
          R"("steps": [{"for": "1.5s", "fault": "latency", "delay": "50ms", "zone": "zürich"}],)"
          R"("objectives": [{"shards": "all", "percent": "99.9", "from": "1s", "until": "2.5s"}]})",
      }) {
    SCOPED_TRACE(text);
    const scenario asked = read(text);
    EXPECT_EQ(asked.name, "game day");
    EXPECT_EQ(asked.load, (load_shape{.rate = 50, .value_bytes = 8192}));
    EXPECT_EQ(asked.steps.at(0),
              (step{.when = {1s, 2500ms}, .fault = "latency", .zone = "zürich", .delay = 50ms}));
    EXPECT_EQ(asked.objectives.at(0), (objective{shard_group::all, {1s, 2500ms}, 99.9}));
  }
}

TEST_F(scenario_file, a_mistake_is_named_with_its_file_line_and_column) {
  const auto with_step = [](const std::string& fields, const std::string& more = "") {
    return "{\"version\": 1, \"steps\": [\r\n  {" + fields + "}]" + more + '}';
  };
  const std::string good = R"("fault": "pause", "for": "1s", "shard": 0)";
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "line 1, column 1: this is not JSON"},
      {std::string("\xFF\xFE{\0", 4), "it is UTF-16"},
      {"\uFEFF[]", "line 1, column 1: the top level: must be an object"},
      {R"({"steps": []})", R"(line 1, column 1: the top level: the field "version" is missing)"},
      {R"({"version": 2, "acts": 1})", "line 1, column 2: version: this program reads only"},
      {R"({"version": 1, "steps": []})", "line 1, column 16: steps: list at least one"},
      {R"({"name": "ü€", "x\u001b": 1})", R"(line 1, column 16: unknown field "x\x1b")"},
      {with_step(good + ','), "line 2, column 46: this is not JSON"},
      {with_step(good + R"( "at": "1s")"), "line 2, column 46: this is not JSON"},
      {with_step(good + R"(, "for": "2s")"), R"(line 2, column 47: the field "for" appears twice)"},
      {with_step(R"("fault": "flood")"), "line 2, column 4: steps[0].fault: must be one of auto,"},
      {with_step(R"("fault": "pause")"), R"(line 2, column 3: steps[0]: the field "for" is)"},
      {with_step(R"("fault": "pause", "for": 5)"),
       "line 2, column 22: steps[0].for: must be a time"},
      {with_step(good + R"(, "zone": "a")"), "line 2, column 3: steps[0]: say what gets the fault"},
      {with_step(good + R"(, "delay": "1s")"),
       "line 2, column 47: steps[0].delay: the fault pause"},
      {with_step(R"("node": "db", "fault": "none", "for": "1s")"),
       "line 2, column 4: steps[0].node"},
      {with_step(R"("node": "all", "fault": "reshard", "for": "1s")"),
       R"(line 2, column 3: steps[0]: the fault reshard needs a "shard")"},
      {with_step(good, ",\n\"load\": {\"value_size\": \"8GB\"}"),
       "line 3, column 10: load.value_size: must be a size from 1 B to 1 MiB"},
      {with_step(good, ",\n\"objectives\": [{\"percent\": \"99,9\"}]"),
       "line 3, column 17: objectives[0].percent: must be a number"},
      {with_step(good,
                 ",\n\"objectives\": [{\"percent\": 9, \"shards\": \"all\", \"from\": \"2s\"}]"),
       "line 3, column 16: objectives[0]: it would run from 2 s until 2 s"},
  };
  for (const auto& [text, cause] : mistakes) {
    const std::string expected = "scenario file " + file + ": " + cause;
    EXPECT_EQ(refusal(text).substr(0, expected.size()), expected);
  }
}

}  // namespace
}  // namespace slotwise::program::drill
