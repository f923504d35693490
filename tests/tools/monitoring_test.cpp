// The dashboard, the alert rules and the reference of metrics, held against a real Prometheus.
#include <csignal>
#include <set>
#include <sstream>

#include <slotwise/local/wait.hpp>

#include "programs.hpp"
#include "support/raw_client.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;
using name_set = std::set<std::string>;

const std::filesystem::path monitoring_files = SLOTWISE_SOURCE "/tools/monitoring";

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

/// Without variables, as Grafana would send them.
words dashboard_queries() {
  const json dashboard = json::parse(local::read_file(monitoring_files / "dashboard.json"));
  words queries;
  for (const json& panel : dashboard["panels"]) {
    for (const json& target : panel.value("targets", json::array())) {
      std::string query = replaced(target["expr"], "$__rate_interval", "1m");
      queries.push_back(replaced(replaced(query, "$clients", ".*"), "$servers", ".*"));
    }
  }
  return queries;
}

/// The names in `text` that start with `slotwise_`.
name_set metrics_named_in(const std::string& text) {
  name_set names;
  for (auto at = text.find("slotwise_"); at != std::string::npos;
       at = text.find("slotwise_", at + 1)) {
    if (at > 0 && text[at - 1] == ':') continue;  // A recorded series.
    const auto end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at);
    names.insert(text.substr(at, end - at));
  }
  return names;
}

/// `NAME TYPE` from each line that starts so, in a page of metrics or a table of the manual.
name_set families_in(const std::string& text, std::string_view lines_starting) {
  name_set families;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(lines_starting)) continue;
    std::string name;
    std::string type;
    std::istringstream(replaced(line.substr(line.find("slotwise_")), "` |", "")) >> name >> type;
    families.insert(name.append(" ").append(type));
  }
  return families;
}

TEST(alert_rules, pass_their_tests_and_each_has_one_and_a_row_in_the_manual) {
  if (!local::find_program("promtool")) return go_without("promtool is not installed");
  const auto tests = monitoring_files / "slotwise.rules.test.yml";
  EXPECT_TRUE(exited_with(local::run({.arguments = {"promtool", "test", "rules", tests}}), 0));

  const std::string manual = local::read_file(SLOTWISE_SOURCE "/docs/monitoring.md");
  std::istringstream rules(local::read_file(monitoring_files / "slotwise.rules.yml"));
  int alerts = 0;
  for (std::string word; rules >> word;) {
    if (word != "alert:" || !(rules >> word)) continue;
    EXPECT_TRUE(contains(local::read_file(tests), word));
    EXPECT_TRUE(contains(manual, "| `" + word + "` |"));
    ++alerts;
  }
  EXPECT_GT(alerts, 0);
}

class monitoring : public with_cluster_directory<::testing::Test> {
protected:
  /// By the very command that `cluster up` has printed, but on a port of the test's own.
  local::process start_prometheus(const std::string& printed) const {
    const auto start = printed.find("prometheus --config.file");
    const std::string command = printed.substr(start, printed.find('\n', start) - start);
    const std::string fixed_port = "127.0.0.1:9090";
    if (!command.ends_with(fixed_port)) throw std::runtime_error("unexpected command: " + command);
    local::write_file(directory / "clients.yml",
                      "[{targets: ['" + client.address().to_string() + "']}]");
    std::filesystem::copy(monitoring_files / "slotwise.rules.yml", directory);
    return local::process(
        {.arguments = {"sh", "-c",
                       "exec " + replaced(command, fixed_port, web.address().to_string())},
         .output = scratch.path() / "prometheus.log"});
  }

  /// The series that `query` gives, or none while Prometheus is starting.
  json ask(const std::string& query) const try {
    std::string path = "/api/v1/query?query=";
    for (const unsigned char c : query) {
      constexpr std::string_view digits = "0123456789abcdef";
      path += {'%', digits[c / 16], digits[c % 16]};
    }
    const http_response answer = http_get(web.address(), path);
    if (answer.status == 400 || answer.status == 422) ADD_FAILURE() << query << answer.body;
    return answer.status == 200 ? json::parse(answer.body)["data"]["result"] : json::array();
  } catch (const std::runtime_error&) {
    return json::array();
  }

  /// NaN is no data.
  bool comes_to_have_data(const std::string& query) const {
    return local::eventually(
        [&] { return !ask("count((" + query + ") >= 0)").empty() || HasFailure(); }, 2min);
  }

  const local::reserved_port web;
  const local::reserved_port client;
};

TEST_F(monitoring, a_drill_fills_the_dashboard_and_raises_the_alert_for_its_shard) {
  if (!local::find_program("prometheus")) return go_without("prometheus is not installed");
  if (!local::find_etcd()) return go_without("etcd is not installed");
  const auto up = run_slotwise(up_command({"--replicas", "1", "--node-timeout", "60s"}));
  ASSERT_TRUE(exited_with(up, 0));
  const local::process prometheus = start_prometheus(up.output);
  background_program drill({"slotwise", "drill", "127.0.0.1:" + std::to_string(port), "--shard",
                            "1", "--for", "5m", "--rate", "150", "--metrics-port",
                            std::to_string(client.number())});

  ASSERT_TRUE(comes_to_have_data("sum(up) == 7"))
      << local::read_file(scratch.path() / "prometheus.log");
  // The alert is pending for a minute before it fires, which the rules' own tests cover.
  json alerts;
  EXPECT_TRUE(local::eventually(
      [&] {
        alerts = ask(R"(ALERTS{alertname=~"Slotwise.*Slow.*"})");
        return alerts.size() == 1 && alerts[0]["metric"]["shard"] == "1";
      },
      2min))
      << alerts;
  EXPECT_EQ(alerts[0]["metric"]["alertname"], "SlotwiseSlowShard");

  const words queries = dashboard_queries();
  EXPECT_GT(queries.size(), 20U);
  for (const std::string& query : queries) ASSERT_TRUE(comes_to_have_data(query)) << query;
  for (const auto* file : {"slotwise.rules.yml", "dashboard.json"}) {
    for (const std::string& name : metrics_named_in(local::read_file(monitoring_files / file))) {
      ASSERT_TRUE(comes_to_have_data(name)) << name << " in " << file;
    }
  }

  const address server("127.0.0.1", static_cast<std::uint16_t>(port + local::max_cluster_nodes));
  const std::string pages =
      http_get(server, "/metrics").body + http_get(client.address(), "/metrics").body;
  EXPECT_EQ(families_in(pages, "# TYPE slotwise_"),
            families_in(local::read_file(SLOTWISE_SOURCE "/docs/metrics.md"), "| `slotwise_"));
  drill.signal(SIGINT);
  drill.finish();
}

}  // namespace
}  // namespace slotwise::test
