// `slotwise drill` against real clusters. The limits are wide, so that a loaded machine meets them.
#include <csignal>

#include <slotwise/local/wait.hpp>

#include "programs.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

class drill : public on_suite_cluster {
protected:
  /// Shard 1 gets the fault from 1 s to 4 s, and an answer may take 1 s. Whether an objective is
  /// met is a matter of speed, so there is none unless a test needs it.
  static json report_of(const words& flags, const std::string& target = url(),
                        const std::string& objective = "0") {
    const auto ran =
        run_slotwise(followed_by({"drill", target, "--json", "--shard=1", "--for=3s", "--rate=100",
                                  "--within=1s", "--objective=" + objective},
                                 flags));
    EXPECT_TRUE(exited_with(ran, 0));
    return json::parse(ran.output);
  }

  static double percent(const json& report, const char* shards, int contender = 0) {
    return report["contenders"][contender]["during_fault"][shards]["percent"];
  }

  static std::int64_t key_count() {
    std::int64_t keys = 0;
    for (std::size_t shard = 0; shard < 3; ++shard) {
      keys += cluster().primary(shard).call({"DBSIZE"}).integer;
    }
    return keys;
  }

  static words endless(const words& flags) {
    return followed_by({"slotwise", "drill", url(), "--for", "30m"}, flags);
  }

  static bool target_answers_within(std::chrono::milliseconds limit) {
    return local::admin(cluster().primary(0).address(), "", limit).try_call({"PING"}).text ==
           "PONG";
  }

  /// On a starved machine, one probe may slip through between two slices of a fault.
  static bool target_falls_silent() {
    return local::eventually([] { return !target_answers_within(200ms); });
  }

  void SetUp() override {
    on_suite_cluster::SetUp();
    if (IsSkipped() || HasFailure()) return;
    for (std::size_t shard = 0; shard < 3; ++shard) cluster().primary(shard).call({"FLUSHALL"});
  }
};

TEST_F(drill, a_pause_stalls_its_shard_and_the_shared_pool_but_not_slotwise) {
  const local::temporary_directory scratch;
  const json report =
      report_of({"--compare", "--report", scratch.path() / "drill.html"}, url(), "80");
  EXPECT_EQ(report["passed"], true);
  EXPECT_EQ(report["load"]["within_seconds"], 1);
  EXPECT_EQ(report["steps"][0]["nodes"][0], cluster().primary(1).address().to_string());
  EXPECT_EQ(report["contenders"][0]["during_fault"]["all"]["calls"], 300);
  EXPECT_LT(percent(report, "target"), 70);
  EXPECT_LT(percent(report, "healthy", 1), 80);
  EXPECT_EQ(report["contenders"][1]["met_objectives"], false);
  EXPECT_GT(report["contenders"][0]["timeline"].back()[1]["answered"], 0) << "it must recover";
  EXPECT_EQ(report["failovers"], json::array());
  EXPECT_EQ(key_count(), 0);

  const std::string page = local::read_file(scratch.path() / "drill.html");
  for (const char* part : {"<b>PASS</b>", "Calls answered within 1 s", "Latency",
                           "shard 1 (target)", "shared pool of five", ">missed<"}) {
    EXPECT_TRUE(contains(page, part));
  }
}

TEST_F(drill, its_busy_scripts_reach_the_slow_log_but_not_top) {
  EXPECT_EQ(report_of({"--fault", "busy"})["steps"][0]["effect"], "kept busy by a script");
  EXPECT_TRUE(
      contains(run_slotwise({"cli", url(), "--node", cluster().primary(1).address().to_string(),
                             "SLOWLOG", "GET", "128"})
                   .output,
               "EVAL"));
  const auto seen = run_slotwise({"top", url(), "--interval=100ms", "--json"});
  EXPECT_TRUE(exited_with(seen, 0));
  EXPECT_FALSE(contains(seen.output, "EVAL")) << "the drill's scripts are nobody's problem";
}

TEST_F(drill, a_delay_slows_its_shard_for_blocking_threads) {
  const json report = report_of({"--fault", "delay", "--delay", "2s", "--threads", "16"});
  EXPECT_LT(percent(report, "target"), 70);
}

TEST_F(drill, zone_reads_ride_out_a_frozen_node) {
  const json report =
      report_of({"--scenario", "frozen-node"}, url("timeout=20s&read=zone&zone=az-b"));
  // These were due too early for the primary to answer them in time once it was thawed.
  EXPECT_GT(report["contenders"][0]["timeline"][2][1]["answered"], 0);
  EXPECT_LT(report["contenders"][0]["in_zone_percent"].get<double>(), 100);
  EXPECT_NE(process_state(cluster().primary(1).pid()), 'T');
}

TEST_F(drill, a_missed_objective_exits_with_1) {
  const auto ran =
      run_slotwise({"drill", url(), "--fault", "none", "--for", "1s", "--within", "1us"});
  EXPECT_TRUE(exited_with(ran, 1));
  EXPECT_TRUE(contains(ran.output, "\n1   fault |   0.0%"));
  EXPECT_TRUE(contains(ran.output, "FAIL: healthy shards answered 0 of"));
}

TEST_F(drill, ctrl_c_undoes_each_fault_and_removes_the_keys) {
  cluster().primary(0).call({"SET", key_in(0), "somebody else's"});
  for (const char* fault : {"--fault=pause", "--fault=busy", "--scenario=frozen-node"}) {
    SCOPED_TRACE(fault);
    background_program running(endless({fault, "--rate=50"}));
    running.wait_for_output("0         |");
    ASSERT_TRUE(target_falls_silent());
    running.signal(SIGINT);
    const auto ended = running.finish();
    EXPECT_TRUE(exited_with(ended, 1));
    EXPECT_TRUE(contains(ended.output, "INTERRUPTED"));
    EXPECT_TRUE(target_answers_within(10s));
    EXPECT_EQ(key_count(), 1);
  }
}

TEST_F(drill, even_kill_9_leaves_no_fault_and_only_keys_that_expire) {
  for (const char* fault : {"--fault=pause", "--scenario=frozen-node"}) {
    SCOPED_TRACE(fault);
    background_program running(endless({fault, "--rate=50"}));
    running.wait_for_output("0         |");
    ASSERT_TRUE(target_falls_silent());
    running.signal(SIGKILL);
    ASSERT_TRUE(target_answers_within(10s));
  }
  const auto keys = cluster().primary(0).call({"KEYS", "*"}).elements;
  ASSERT_FALSE(keys.empty());
  for (const auto& key : keys) EXPECT_GT(cluster().primary(0).call({"TTL", key.text}).integer, 0);
}

TEST_F(drill, without_load_it_writes_no_key_and_serves_a_teams_own_probes) {
  background_program running(endless({"--no-load"}));
  running.wait_for_output("begins  Shard 0 (");
  ASSERT_TRUE(target_falls_silent());
  EXPECT_EQ(cluster().primary(1).call({"DBSIZE"}).integer, 0);
  running.signal(SIGINT);
  EXPECT_TRUE(contains(running.finish().output, "INTERRUPTED"));
  EXPECT_TRUE(target_answers_within(10s));
}

TEST_F(drill, a_file_has_steps_and_objectives_of_its_own_and_its_names_stay_text) {
  const local::temporary_directory scratch;
  const std::string file = scratch.path() / "two steps.json";
  local::write_file(file, R"({"version": 1, "name": "<i>\u001b[2J", "load": {"rate": 100},
    "steps": [{"at": "0s", "for": "400ms", "fault": "disconnect", "zone": "az-a"},
              {"at": "400ms", "for": "600ms", "fault": "write-pause", "zone": "az-c"}],
    "objectives": [{"shards": "all", "percent": 0, "until": "3s"},
                   {"shards": "target", "percent": 0, "p99": "1us"}]})");
  const auto ran = run_slotwise({"drill", url(), "--scenario", file, "--report", file + ".svg"});
  EXPECT_TRUE(exited_with(ran, 1));
  for (const char* part : {R"(<i>\x1b[2J on )", "Zone az-c (2 nodes) is holding its writes",
                           "of 300 calls", "\nMissed: target", "FAIL: 1 of 2 objectives met."}) {
    EXPECT_TRUE(contains(ran.output, part));
  }
  EXPECT_TRUE(local::read_file(file + ".svg").starts_with("<svg "));

  // The first step must not run if the second cannot.
  local::write_file(file, R"({"version": 1, "steps": [{"for": "1h", "fault": "pause", "shard": 0},
{"for": "1s", "fault": "stall", "shard": 1}]})");
  const auto refused = run_slotwise({"drill", url(), "--scenario", file});
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(
      contains(refused.errors,
               file + ": line 2, column 1: steps[1]: the fault stall needs slotwise-server"));
  EXPECT_EQ(refused.output, "");
  EXPECT_EQ(key_count(), 0);
}

TEST_F(drill, a_step_that_the_one_before_leaves_no_time_is_an_error) {
  const local::temporary_directory scratch;
  const std::string file = scratch.path() / "crowded.json";
  // A node is paused for at least two slices of 100 ms.
  local::write_file(file, R"({"version": 1, "steps": [
    {"at": "0s", "for": "100ms", "fault": "pause", "shard": 0},
    {"at": "100ms", "for": "100ms", "fault": "none", "shard": 0}]})");
  const auto ran = run_slotwise({"drill", url(), "--scenario", file, "--no-load"});
  EXPECT_TRUE(exited_with(ran, 1));
  EXPECT_TRUE(contains(ran.output, "ERROR: the fault none at"));
  EXPECT_TRUE(contains(ran.output, "leave more room between the steps"));
  EXPECT_TRUE(contains(ran.output, "ends    Shard 0 ("));
  EXPECT_FALSE(contains(ran.output, "left alone for 100 ms"));
}

TEST_F(drill, a_failover_is_warned_of_and_reported) {
  local::cluster jumpy({.node = {.engine = test_engine()}, .replicas = 1, .node_timeout = 2s});
  const local::server& primary = jumpy.primary(0);
  local::server& replica = jumpy.replica(0);
  background_program running(
      {"slotwise", "drill", jumpy.url(), "--scenario=frozen-node", "--for=30m", "--no-load"});
  const auto promoted = [&] {
    return jumpy.primary(1).call({"CLUSTER", "SLOTS"})[0][2][2].text == replica.id();
  };
  ASSERT_TRUE(local::eventually(promoted, 1min));
  running.signal(SIGTERM);
  const auto ended = running.finish();
  EXPECT_TRUE(contains(ended.errors, "this fault, which outlasts cluster-node-timeout (2 s here)"));
  EXPECT_TRUE(contains(ended.output, "Shard 0 failed over from " + primary.address().to_string() +
                                         " to " + replica.address().to_string()));
}

TEST_F(drill, a_fault_that_the_server_forbids_is_refused_up_front) {
  for (local::server* node : cluster().nodes()) {
    node->call({"ACL", "SETUSER", "app", "on", ">hunter2", "~*", "+@all", "-client|pause"});
  }
  const std::string as_app = "valkey://app:hunter2@" + cluster().primary(0).address().to_string();
  const auto refused = run_slotwise({"drill", as_app});
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "choose another fault"));
  EXPECT_EQ(refused.output, "");
  EXPECT_EQ(key_count(), 0);

  const json report =
      report_of({"--fault", "none", "--compare", "--writes", "50"}, as_app + "?timeout=20s");
  EXPECT_EQ(report["contenders"][1]["first_failure"], nullptr) << "the shared pool must log in too";
  EXPECT_GT(percent(report, "all", 1), 0);
}

TEST_F(drill, needs_the_shard_and_another_one) {
  const auto no_such_shard = run_slotwise({"drill", url(), "--shard", "3"});
  EXPECT_TRUE(exited_with(no_such_shard, 2));
  EXPECT_TRUE(contains(no_such_shard.errors, "0 to 2"));

  const local::server alone({.engine = test_engine()});
  const auto one_shard = run_slotwise({"drill", alone.address().to_string()});
  EXPECT_TRUE(exited_with(one_shard, 1));
  EXPECT_TRUE(contains(one_shard.errors, "at least two shards"));
}

}  // namespace
}  // namespace slotwise::test
