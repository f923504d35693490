// `slotwise cluster up` and `slotwise cluster down`, with Valkey.
#include <csignal>
#include <set>

#include "programs.hpp"

namespace slotwise::test {
namespace {

namespace fs = std::filesystem;

class cluster_up : public with_cluster_directory<needs_engine> {
protected:
  words valkey_up(words flags) const {
    flags.insert(flags.end(), {"--engine", "valkey"});
    return up_command(flags);
  }
  local::finished_process up(const words& flags = {"--replicas", "0"}) const {
    return run_slotwise(valkey_up(flags));
  }
  bool answers(int number) const { return node(number).try_call({"PING"}).text == "PONG"; }

  /// An environment whose only server program is `redis-server`, with this shell script for a body.
  words with_only_server(const std::string& script) const {
    const fs::path program = scratch.path() / "redis-server";
    local::write_file(program, "#!/bin/sh\n" + script + "\n");
    fs::permissions(program, fs::perms::owner_all);
    return {"PATH=" + scratch.path().string(), "SLOTWISE_CACHE=" + scratch.path().string()};
  }
};

TEST_F(cluster_up, returns_with_every_replica_in_sync_and_listed_everywhere) {
  const auto started = up({"--json"});
  ASSERT_TRUE(exited_with(started, 0));
  for (int number = 0; number < 9; ++number) {
    const auto slots = node(number).call({"CLUSTER", "SLOTS"});
    ASSERT_EQ(slots.elements.size(), 3U);
    for (const auto& range : slots.elements) EXPECT_EQ(range.elements.size(), 2U + 3U);
    EXPECT_EQ(node(number).call({"INFO"}).field("master_link_status"), number < 3 ? "" : "up");
    EXPECT_LT(std::stoi(node(number).call({"CONFIG", "GET", "cluster-port"})[1].text), port + 100);
  }

  const json report = json::parse(started.output);
  EXPECT_EQ(report["url"].get<std::string>() + "\n", local::read_file(directory / "slotwise.url"));
  const std::string scraping = local::read_file(report["scrape_config"].get<std::string>());
  EXPECT_TRUE(contains(scraping, "job_name: slotwise-client"));
  EXPECT_FALSE(contains(scraping, "job_name: slotwise-server"));
  for (const json& shard : report["topology"]["shards"]) {
    std::set<std::string> zones{shard["primary"]["zone"].get<std::string>()};
    for (const json& replica : shard["replicas"]) zones.insert(replica["zone"]);
    EXPECT_EQ(zones, (std::set<std::string>{"az-a", "az-b", "az-c"}));
  }
}

TEST_F(cluster_up, down_stops_even_a_frozen_node_and_can_be_repeated_and_followed_by_up) {
  ASSERT_TRUE(exited_with(up(), 0));
  ASSERT_EQ(::kill(local::running_servers(directory).at(0), SIGSTOP), 0);
  EXPECT_EQ(down().output, "{\"stopped\":3}\n");
  for (int number = 0; number < 3; ++number) EXPECT_FALSE(answers(number));

  const auto again = down();
  EXPECT_TRUE(exited_with(again, 0));
  EXPECT_EQ(again.output, "{\"stopped\":0}\n");

  ASSERT_TRUE(exited_with(up({"--shards", "1", "--replicas", "0"}), 0));
  EXPECT_EQ(down().output, "{\"stopped\":1}\n");
}

TEST_F(cluster_up, a_running_cluster_is_left_alone) {
  ASSERT_TRUE(exited_with(up(), 0));
  const auto second = up();
  EXPECT_TRUE(exited_with(second, 1));
  EXPECT_TRUE(contains(second.errors, "cluster down"));
  EXPECT_EQ(down().output, "{\"stopped\":3}\n");
}

TEST_F(cluster_up, files_that_are_not_its_own_are_left_alone) {
  fs::create_directories(directory / "node-0");
  local::write_file(directory / "node-0/notes", "mine");
  const auto refused = up();
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "is in the way"));
  EXPECT_EQ(local::read_file(directory / "node-0/notes"), "mine");
}

TEST_F(cluster_up, a_busy_port_is_named_and_nothing_is_left) {
  for (const int offset : {2, 51}) {
    const local::reserved_port busy(static_cast<std::uint16_t>(port + offset));
    const auto listener = busy.listen();
    const auto refused = up();
    EXPECT_TRUE(exited_with(refused, 1));
    EXPECT_TRUE(contains(refused.errors, "port " + std::to_string(busy.number())));
    EXPECT_TRUE(contains(refused.errors, "--port"));
    EXPECT_TRUE(fs::is_empty(directory));
  }
}

TEST_F(cluster_up, a_node_that_does_not_start_takes_the_others_with_it) {
  const auto environment =
      with_only_server("case $1 in */node-2/*) echo out of luck; exit 1;; esac\nexec '" +
                       test_engine().program.string() + "' \"$@\"");
  const auto failed = run_slotwise(valkey_up({}), "", environment);
  EXPECT_TRUE(exited_with(failed, 1));
  EXPECT_TRUE(contains(failed.errors, "out of luck"));
  EXPECT_FALSE(answers(0));
  EXPECT_TRUE(fs::is_empty(directory));
}

TEST_F(cluster_up, ctrl_c_during_the_start_leaves_nothing) {
  // Each node interrupts its parent, so the signal is sure to come in time.
  const auto environment = with_only_server("[ \"$1\" = --version ] || kill -INT $PPID\nexec '" +
                                            test_engine().program.string() + "' \"$@\"");
  EXPECT_TRUE(exited_with(run_slotwise(valkey_up({"--replicas", "0"}), "", environment), 1));
  EXPECT_FALSE(answers(0));
  EXPECT_TRUE(fs::is_empty(directory));
}

TEST_F(cluster_up, down_spares_a_process_that_has_a_dead_nodes_pid) {
  local::process bystander({.arguments = {"sleep", "600"}});
  fs::create_directories(directory / "node-0");
  local::write_file(directory / "node-0/server.pid", std::to_string(bystander.pid()));
  EXPECT_EQ(down().output, "{\"stopped\":0}\n");
  EXPECT_TRUE(bystander.running());
}

TEST_F(cluster_up, down_reports_a_directory_that_does_not_exist) {
  const auto refused = down();
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, directory.string()));
}

TEST_F(cluster_up, redis_stands_in_for_valkey_with_zones_in_the_url) {
  const auto redis = local::find_engine("redis");
  if (!redis) GTEST_SKIP() << "Redis is not installed";
  const auto started =
      run_slotwise(valkey_up({"--shards", "1", "--json"}), "",
                   with_only_server("exec '" + redis->program.string() + "' \"$@\""));
  ASSERT_TRUE(exited_with(started, 0));
  EXPECT_TRUE(contains(started.errors, redis->name() + " stands in"));

  const std::string url = json::parse(started.output)["url"];
  const auto routed = run_slotwise({"route", url + "&read=zone&zone=az-c", "key", "--json"});
  EXPECT_EQ(json::parse(routed.output)["read"]["address"], "127.0.0.1:" + std::to_string(port + 2));
}

TEST_F(cluster_up, says_what_to_install_if_there_is_no_server) {
  const auto refused = run_slotwise(valkey_up({}), "", with_only_server("exit 1"));
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "install"));
}

}  // namespace
}  // namespace slotwise::test
