// The subcommands that inspect and change a cluster on etcd, as an operator runs them.
#include <algorithm>
#include <csignal>

#include <slotwise/client.hpp>

#include "operated_cluster.hpp"
#include "support/repeating.hpp"

namespace slotwise::test {
namespace {

class cluster_operations : public operated_cluster {
protected:
  /// The plan, of a command that must succeed.
  json plan_of(words arguments) const {
    arguments.emplace_back("--json");
    const auto ran = operate(arguments);
    EXPECT_TRUE(exited_with(ran, 0));
    const auto lines = json_lines(ran.output);
    const json& last = lines.at(lines.size() - 1);
    EXPECT_EQ(last.at("done"), true);
    if (std::ranges::count(arguments, "--dry-run") != 0) {
      EXPECT_EQ(last.at("changed"), false);
    }
    return lines.front().at("plan");
  }

  background_program start(const words& arguments) const {
    return background_program(followed_by({"slotwise"}, command_for(arguments)));
  }

  void store_values(int count, std::size_t bytes) const {
    batch<void> writes;
    for (int n = 0; n < count; ++n) {
      writes.add(cmd::set(std::to_string(n), std::string(bytes, 'v')));
    }
    for (const auto& stored : client::connect(url())->exec(writes)) stored.value();
  }
};

TEST_F(cluster_operations, create_uses_the_running_nodes_and_shows_no_password) {
  const local::etcd meta;
  std::vector<std::unique_ptr<local::server>> nodes;
  const auto with_meta = [&](words arguments, const words& environment = {}) {
    arguments.insert(arguments.begin(), "cluster");
    arguments.insert(arguments.end(), {"--meta", meta.urls() + "/blue"});
    auto ran = run_slotwise(arguments, "", environment);
    EXPECT_FALSE(contains(ran.output + ran.errors, "hunter"));
    return ran;
  };
  EXPECT_TRUE(contains(with_meta({"status"}).errors, "there is no cluster"));
  for (const char* zone : {"az-a", "az-a", "az-b"}) {
    nodes.push_back(std::make_unique<local::server>(
        local::server_options{.engine = our_engine(),
                              .zone = zone,
                              .password = "hunter2",
                              .flags = {"--meta", meta.urls() + "/blue"}}));
  }
  ASSERT_TRUE(local::eventually(
      [&] { return contains(with_meta({"create", "--dry-run"}).output, "az-b"); }));
  EXPECT_TRUE(contains(with_meta({"create", "--shards", "2"}).errors, "would take 6 nodes"));
  EXPECT_TRUE(
      contains(with_meta({"create", "--replicas", "0", "--dry-run"}).output, "would lose shard 2"));
  EXPECT_TRUE(contains(with_meta({"status"}).output, "no cluster yet"));

  const auto created = with_meta({"create", "--replicas", "1", "--lease", "10s"});
  ASSERT_TRUE(exited_with(created, 0));
  EXPECT_TRUE(contains(created.output, "Keep 1 spare"));
  EXPECT_TRUE(contains(with_meta({"create"}).errors, "already a cluster"));

  const std::string seed = nodes[2]->address().to_string();
  const json shown = json::parse(
      with_meta({"status", "--json", "--url", "-"}, {"SLOTWISE_URL=valkey://:hunter2@" + seed})
          .output);
  EXPECT_EQ(shown["serving"], true);
  EXPECT_EQ(shown["lease_seconds"], 10);
  EXPECT_EQ(shown["replicas_per_shard"], 1);
  EXPECT_EQ(shown["warnings"], json::array());
  EXPECT_NE(shown["shards"][0]["primary"]["zone"], shown["shards"][0]["replicas"][0]["zone"]);
  EXPECT_TRUE(shown["shards"][0]["replicas"][0]["lag_bytes"].is_number());
  EXPECT_EQ(shown["unplaced"][0]["role"], "spare");
  EXPECT_TRUE(contains(with_meta({"status"}).output, "lag is unknown"));
  EXPECT_TRUE(exited_with(with_meta({"rebalance", "--url", "valkey://:hunter3@" + seed}), 1));
}

TEST_F(cluster_operations, a_dead_primary_is_told_from_the_node_that_took_its_address) {
  const local::etcd meta;
  const auto with_meta = [&](words arguments) {
    arguments.insert(arguments.begin(), "cluster");
    arguments.insert(arguments.end(), {"--meta", meta.urls()});
    return run_slotwise(arguments);
  };
  local::server node({.engine = our_engine(), .flags = {"--meta", meta.urls()}});
  const std::string place = node.address().to_string();
  ASSERT_TRUE(
      local::eventually([&] { return with_meta({"create", "--replicas", "0"}).status == 0; }));
  const std::string dead = node.call({"CLUSTER", "MYID"}).text;

  node.kill();
  ASSERT_TRUE(local::eventually([&] {
    return contains(with_meta({"remove-node", place, "--force", "--dry-run"}).errors,
                    "no node could take over");
  }));
  std::filesystem::remove_all(node.directory() / "data");
  node.restart();
  ASSERT_TRUE(local::eventually([&] {
    return contains(with_meta({"remove-node", place, "--force", "--dry-run"}).errors,
                    "name one by its id");
  }));
  EXPECT_TRUE(contains(node.try_call({"GET", "k"}).text, "CLUSTERDOWN"));
  ASSERT_TRUE(
      local::eventually([&] { return with_meta({"remove-node", dead, "--force"}).status == 0; }));
  EXPECT_TRUE(local::eventually([&] { return node.try_call({"SET", "k", "v"}).text == "OK"; }));
}

TEST_F(cluster_operations, nodes_change_roles_leave_and_return) {
  ASSERT_TRUE(up({"--shards", "1", "--replicas", "1"}));
  store_values(50, 100);
  const auto primary = [&] { return status()["shards"][0]["primary"]["address"]; };
  EXPECT_EQ(plan_of({"failover", "--shard", "0", "--dry-run"})["to"], address_of(1));
  EXPECT_EQ(primary(), address_of(0));
  ASSERT_TRUE(does({"failover", "--to", address_of(1)}));
  EXPECT_EQ(primary(), address_of(1));
  EXPECT_TRUE(contains(operate({"failover", "--to", address_of(1)}).output, "already the primary"));
  EXPECT_TRUE(refuses({"failover", "--shard", "1"}, "there is no shard 1"));
  EXPECT_TRUE(refuses({"remove-node", address_of(7)}, "there is no node"));

  ASSERT_TRUE(does({"remove-node", address_of(1)}));
  EXPECT_EQ(primary(), address_of(0));
  EXPECT_EQ(status()["unplaced"][0]["role"], "retired");
  EXPECT_TRUE(contains(operate({"status"}).output, "losing zone az-a would lose shard 0"));
  EXPECT_TRUE(refuses({"failover", "--shard", "0"}, "no replica"));
  EXPECT_TRUE(refuses({"remove-node", address_of(0)}, "no shard would be left"));
  EXPECT_TRUE(refuses({"add-node", "--new-shard"}, "has 0 spares"));

  const std::string id = status()["unplaced"][0]["id"];
  ASSERT_TRUE(does({"add-node", id.substr(0, 8), "--shard", "0"}));
  EXPECT_EQ(status()["warnings"], json::array());
  EXPECT_EQ(node(1).call({"DBSIZE"}).integer, 50);
}

TEST_F(cluster_operations, a_move_is_cancelled_by_ctrl_c_and_outlives_kill_9) {
  ASSERT_TRUE(up({"--shards", "1", "--replicas", "0", "--spares", "1"}));
  ASSERT_TRUE(does({"add-node", "--new-shard"}));
  EXPECT_EQ(plan_of({"rebalance", "--dry-run"})["by"], "slots");
  store_values(1000, 4000);

  auto interrupted = start({"rebalance", "--rate", "1KiB"});
  interrupted.wait_for_output("  moving ");
  interrupted.signal(SIGINT);
  const auto ended = interrupted.finish();
  EXPECT_TRUE(exited_with(ended, 1));
  EXPECT_TRUE(contains(ended.errors, "cancelled"));
  EXPECT_EQ(status()["moves"], json::array());

  auto killed = start({"rebalance", "--rate", "1KiB", "--json"});
  killed.wait_for_output(R"({"progress":{"message":"moving )");
  killed.signal(SIGKILL);
  killed.finish();
  EXPECT_EQ(status()["moves"][0]["to"], address_of(1));
  EXPECT_TRUE(refuses({"rebalance"}, "is under way"));
  ASSERT_TRUE(does({"cancel"}));
  EXPECT_EQ(status()["requests"], json::array());
  EXPECT_EQ(status()["shards"][1]["slots"], json::array());

  ASSERT_TRUE(does({"rebalance", "--by", "keys"}));
  const std::int64_t moved = node(1).call({"DBSIZE"}).integer;
  EXPECT_NEAR(static_cast<double>(moved), 500, 10);
  EXPECT_EQ(node(0).call({"DBSIZE"}).integer, 1000 - moved);
  EXPECT_EQ(plan_of({"rebalance", "--by", "keys"})["moves"], json::array());
}

TEST_F(cluster_operations, rebalance_cools_a_node_by_moving_its_second_hottest_slot) {
  ASSERT_TRUE(up({"--shards", "2", "--replicas", "0"}));
  client db = client::connect(url()).value();
  // Traffic from before the sample must not count. All three keys are in the first shard.
  db.set("f", std::string(8 << 20, 'x')).value();
  db.set("b", std::string(30'000, 'x')).value();
  db.set("c", std::string(20'000, 'x')).value();
  const repeating traffic(1, [&](std::size_t) {
    db.mget({"b", "c"});
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  });
  const auto slot = to_index(slot_of("c"));
  const json moves =
      plan_of({"rebalance", "--by", "network", "--sample", "1s", "--dry-run"})["moves"];
  ASSERT_EQ(moves.size(), 1U);
  EXPECT_EQ(moves[0].at("from_shard"), 0);
  EXPECT_EQ(moves[0].at("to_shard"), 1);
  EXPECT_EQ(moves[0]["slots"], json::array({json::array({slot, slot})}));

  EXPECT_GT(plan_of({"rebalance", "--by", "cpu", "--sample", "200ms"})["loads"][0]["before"], 0);
  EXPECT_EQ(node(1).call({"DBSIZE"}).integer, 1);
}

TEST_F(cluster_operations, a_reshaped_cluster_keeps_its_data_through_down_and_up) {
  const words shape = {"--shards", "2", "--replicas", "1"};
  ASSERT_TRUE(up(shape));
  store_values(50, 100);
  const std::string leaving = status()["shards"][1]["id"];
  const auto by_number = operate({"remove-node", "--shard", "1"});
  EXPECT_TRUE(exited_with(by_number, 2));
  EXPECT_TRUE(contains(by_number.errors, "--shard " + leaving.substr(0, 8)));
  ASSERT_TRUE(does({"remove-node", "--shard", leaving}));
  EXPECT_TRUE(refuses({"remove-node", "--shard", leaving}, "there is no shard"));
  EXPECT_TRUE(
      contains(run_slotwise({"cluster", "down", "--dir", directory}).output, "4 nodes and etcd"));
  EXPECT_TRUE(local::running_servers(directory).empty());
  EXPECT_TRUE(refuses({"status"}, "no cluster is running"));
  EXPECT_TRUE(contains(run_slotwise(up_command({})).errors, "a cluster of 4 nodes"));

  port = free_port_range();
  ASSERT_TRUE(up(shape));
  EXPECT_EQ(status()["shards"].size(), 1U);
  EXPECT_EQ(node(0).call({"DBSIZE"}).integer, 50);
  EXPECT_EQ(node(2).call({"DBSIZE"}).integer, 50);
}

}  // namespace
}  // namespace slotwise::test
