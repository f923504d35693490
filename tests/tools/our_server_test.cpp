// The program on slotwise-server.
#include <csignal>

#include <slotwise/local/wait.hpp>

#include "programs.hpp"
#include "support/raw_client.hpp"

namespace slotwise::test {
namespace {

namespace fs = std::filesystem;

class our_cluster_up : public with_cluster_directory<::testing::Test> {
protected:
  local::finished_process up_ours(words flags = {}) const {
    flags.insert(flags.end(), {"--replicas", "0"});
    return run_slotwise(up_command(flags));
  }
  local::finished_process up_without_etcd(const words& flags) const {
    return run_slotwise(up_command(flags), "", {"PATH=" + scratch.path().string()});
  }
  std::string url() const { return "127.0.0.1:" + std::to_string(port) + "?timeout=20s"; }
  std::string value_of_a() const {
    return run_slotwise({"cli", url(), "--json", "GET", "a"}).output;
  }
};

TEST_F(our_cluster_up, serves_every_slot_in_three_zones_with_faults_and_metrics_on) {
  const auto started = up_ours({"--json"});
  ASSERT_TRUE(exited_with(started, 0));
  EXPECT_EQ(json::parse(started.output)["engine"], "slotwise-server");

  const json map = json::parse(run_slotwise({"topology", url(), "--json"}).output);
  EXPECT_EQ(map["covered_slots"], 16384);
  for (int number = 0; const char* zone : {"az-a", "az-b", "az-c"}) {
    EXPECT_EQ(map["shards"][number]["primary"]["zone"], zone);
    EXPECT_NO_THROW(node(number).call({"FAULT", "LIST"}));
    const address metrics{"127.0.0.1", static_cast<std::uint16_t>(port + 50 + number++)};
    EXPECT_TRUE(contains(http_get(metrics, "/metrics").body, "slotwise_server_"));
  }
  const json route = json::parse(run_slotwise({"route", url(), "a", "--json"}).output);
  EXPECT_EQ(route["write"]["address"], "127.0.0.1:" + std::to_string(port + 2));
  EXPECT_EQ(run_slotwise({"cli", url(), "--json"}, "MSET a 1 b 2\nMGET a b c\n").output,
            "{\"value\":\"OK\"}\n{\"value\":[\"1\",\"2\",null]}\n");
}

TEST_F(our_cluster_up, keeps_the_data_through_down_and_up_and_through_every_refused_up) {
  ASSERT_TRUE(exited_with(up_without_etcd({"--replicas", "0"}), 0));
  ASSERT_TRUE(exited_with(run_slotwise({"cli", url(), "SET", "a", "kept"}), 0));
  EXPECT_EQ(down().output, "{\"stopped\":3}\n");

  EXPECT_TRUE(contains(up_ours({"--shards", "2"}).errors, "a cluster of 3 shards"));
  EXPECT_TRUE(
      contains(run_slotwise(up_command({"--engine", "valkey"})).errors, "leave out --engine"));
  {
    const local::reserved_port busy(static_cast<std::uint16_t>(port + 51));
    const auto listener = busy.listen();
    EXPECT_TRUE(contains(up_ours().errors, "choose another --port"));
  }
  port += 10;
  ASSERT_TRUE(exited_with(up_ours(), 0));
  EXPECT_EQ(value_of_a(), "{\"value\":\"kept\"}\n");
}

TEST_F(our_cluster_up, says_that_it_uses_a_topology_file_where_there_is_no_etcd) {
  const auto started = up_without_etcd({"--shards", "2", "--replicas", "1"});
  ASSERT_TRUE(exited_with(started, 0));
  EXPECT_TRUE(contains(started.errors, "using a topology file, because etcd is not installed"));
  for (const int replica : {2, 3}) {
    EXPECT_EQ(node(replica).call({"INFO"}).field("slave_in_sync"), "1");
  }
  EXPECT_TRUE(contains(run_slotwise({"cluster", "status", "--dir", directory}).errors,
                       "does not run on etcd"));
}

TEST_F(our_cluster_up, leaves_somebody_elses_topology_file_alone) {
  fs::create_directories(directory);
  local::write_file(directory / "topology.json", "mine");
  EXPECT_TRUE(contains(up_ours().errors, "topology.json is in the way"));
  EXPECT_EQ(local::read_file(directory / "topology.json"), "mine");
}

/// Whether an objective is met is a matter of speed, so these ask for 0%.
class our_drill : public ::testing::Test {
protected:
  words drill(const words& flags) const {
    return followed_by({"slotwise", "drill", cluster.url() + "?timeout=20s", "--rate", "100",
                        "--within", "1s", "--objective", "0"},
                       flags);
  }

  static json report_of(background_program& running) {
    const auto ran = running.finish();
    EXPECT_TRUE(exited_with(ran, 0));
    return json::parse(ran.output);
  }

  static const json& target_in(const json& report) {
    return report["contenders"][0]["during_fault"]["target"];
  }

  bool has_fault(std::size_t shard) {
    return !cluster.primary(shard).call({"FAULT", "LIST"}).elements.empty();
  }

  local::cluster cluster{
      {.node = {.engine = our_engine(), .flags = {"--enable-faults"}}, .topology_file = true}};
};

TEST_F(our_drill, stalls_by_default_for_longer_than_one_renewal_lasts) {
  background_program running(drill({"--json", "--for", "3s"}));
  const json report = report_of(running);
  EXPECT_EQ(report["steps"][0]["effect"], "stalled");
  EXPECT_EQ(report["contenders"][0]["timeline"][2][0]["percent"], 0);
  EXPECT_FALSE(has_fault(0));
}

TEST_F(our_drill, adds_latency_to_its_shard) {
  background_program running(
      drill({"--json", "--for", "1s", "--fault", "latency", "--delay", "300ms"}));
  const json p99 = target_in(report_of(running))["p99_seconds"];
  EXPECT_TRUE(p99.is_null() || p99 >= 0.3) << p99;
}

TEST_F(our_drill, runs_script_after_script_on_its_shard_alone) {
  const auto scripts_on = [&](std::size_t shard) {
    const std::string counts =
        cluster.primary(shard).try_call({"INFO", "commandstats"}).field("cmdstat_eval");
    return counts.empty() ? 0 : std::stoi(counts.substr(counts.find('=') + 1));
  };
  background_program running(drill({"--json", "--for", "30m", "--fault", "busy"}));
  // The first only shows that the node takes scripts.
  ASSERT_TRUE(local::eventually([&] { return scripts_on(0) >= 3; }, std::chrono::minutes(2)));
  running.signal(SIGINT);
  const json report = json::parse(running.finish().output);
  EXPECT_EQ(report["steps"][0]["effect"], "kept busy by a script");
  EXPECT_EQ(report["problems"], json::array());
  EXPECT_EQ(scripts_on(1), 0);
}

TEST_F(our_drill, fails_a_share_of_its_shards_commands) {
  background_program running(drill({"--json", "--for", "2s", "--fault", "errors"}));
  const double percent = target_in(report_of(running))["percent"];
  EXPECT_GT(percent, 0);
  EXPECT_LT(percent, 90);
}

TEST_F(our_drill, clears_its_fault_on_ctrl_c_and_leaves_none_after_kill_9) {
  for (const int signal : {SIGINT, SIGKILL}) {
    background_program running(drill({"--for", "30m", "--scenario", "slow-disk", "--shard", "1"}));
    ASSERT_TRUE(local::eventually([&] { return has_fault(1); }));
    EXPECT_FALSE(has_fault(0));
    running.signal(signal);
    running.finish();
    EXPECT_TRUE(local::eventually([&] { return !has_fault(1); },
                                  std::chrono::seconds(signal == SIGINT ? 0 : 30)));
  }
}

TEST_F(our_drill, refuses_up_front_where_faults_are_off) {
  cluster.primary(0).restart(
      {"--topology", local::topology_file_in(cluster.primary(0).directory().parent_path())});
  const auto refused = background_program(drill({"--fault", "stall"})).finish();
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "started with --enable-faults"));
  EXPECT_EQ(refused.output, "");
  const auto unmoved = background_program(drill({"--scenario", "resharding"})).finish();
  EXPECT_TRUE(exited_with(unmoved, 1));
  EXPECT_TRUE(contains(unmoved.errors, "this one runs on a topology file"));

  background_program running(drill({"--json", "--for", "2s"}));
  const json report = report_of(running);
  EXPECT_EQ(report["steps"][0]["effect"], "paused");
  EXPECT_LT(target_in(report)["percent"], 90);
}

}  // namespace
}  // namespace slotwise::test
