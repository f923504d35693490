// The built-in scenarios on real clusters: that each does what it says, and leaves no trace.
// Whether an objective is met is a matter of speed, so these ask for 0%.
#include <algorithm>
#include <csignal>
#include <map>
#include <memory>

#include <slotwise/local/run_files.hpp>
#include <slotwise/local/wait.hpp>

#include "programs.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

/// A cluster in which a drill may restart nodes, so that `local::server` no longer knows their
/// pids.
class scenario_cluster {
public:
  explicit scenario_cluster(local::cluster_options shape) : nodes(in_scratch(std::move(shape))) {}
  ~scenario_cluster() { local::stop_servers(scratch.path(), 1s, "node-"); }

  words command(const std::string& scenario, const words& flags) const {
    words all{"slotwise", "drill",
              nodes.url() + "?timeout=30s&dead_after=30s&zones=" + nodes.zone_map(), "--scenario",
              scenario};
    if (!nodes.meta().empty()) all.insert(all.end(), {"--meta", nodes.meta()});
    all.insert(all.end(), flags.begin(), flags.end());
    return all;
  }

  json report_of(const std::string& scenario, words flags = {}) const {
    flags.insert(flags.end(), {"--json", "--for=1s", "--rate=100", "--objective=0"});
    const auto ran = background_program(command(scenario, flags)).finish();
    EXPECT_TRUE(exited_with(ran, 0));
    return json::parse(ran.output);
  }

  /// Who is the primary of which slots.
  std::string layout() const {
    std::map<std::int64_t, std::string> owners;
    for (const auto& entry : nodes.primary(2).call({"CLUSTER", "SLOTS"}).elements) {
      owners[entry[0].integer] = entry[2][2].text;
    }
    return json(owners).dump();
  }

  /// Gives shard 0 keys that are not the drill's.
  void fill() {
    for (int number = 0; number < 1000; ++number) {
      const std::string key = "kept:" + std::to_string(number);
      if (nodes.shard_of(key) == 0) nodes.primary(0).call({"SET", key, "v"});
    }
  }

  std::int64_t keys_in(std::size_t shard) const {
    return nodes.primary(shard).call({"DBSIZE"}).integer;
  }

  void expect_slots_to_go_and_return(const words& flags = {}) {
    const std::string before = layout();
    const std::int64_t keys = keys_in(0);
    const json report = report_of("resharding", flags);
    EXPECT_EQ(report["steps"][0]["count"], 16);
    EXPECT_EQ(report["contenders"][0]["first_failure"], nullptr);
    EXPECT_TRUE(local::eventually([&] { return layout() == before; })) << layout();
    EXPECT_TRUE(local::eventually([&] { return keys_in(0) == keys && keys_in(1) == 0; }));
  }

  void expect_clients_to_be_dropped() {
    const auto id_of_ours = [&] { return nodes.replica(1).call({"CLIENT", "ID"}).integer; };
    const std::int64_t before = id_of_ours();
    const std::string syncs = nodes.primary(1).info("sync_partial_ok");
    EXPECT_GE(report_of("reconnect-storm")["steps"][0]["count"], 1);
    EXPECT_NE(id_of_ours(), before);
    EXPECT_EQ(nodes.primary(1).info("sync_partial_ok"), syncs) << "replicas are no clients";
  }

  const local::temporary_directory scratch;
  local::cluster nodes;

private:
  local::cluster_options in_scratch(local::cluster_options shape) const {
    shape.node.directory = scratch.path();
    return shape;
  }
};

bool leads(local::server& node) {
  return node.try_call({"INFO", "replication"}).field("role") == "master";
}

/// Nothing fails over by itself.
class scenario_on_valkey : public needs_engine {
protected:
  static scenario_cluster& cluster() {
    if (!shared) {
      shared = std::make_unique<scenario_cluster>(local::cluster_options{
          .node = {.engine = test_engine()}, .replicas = 1, .node_timeout = 5min});
      shared->fill();
    }
    return *shared;
  }

  static void TearDownTestSuite() { shared.reset(); }

private:
  static inline std::unique_ptr<scenario_cluster> shared;
};

TEST_F(scenario_on_valkey, slow_disk_holds_writes_until_it_is_interrupted) {
  background_program running(
      cluster().command("slow-disk", {"--for=30m", "--delay=1m", "--no-load"}));
  local::admin writer(cluster().nodes.primary(0).address(), "", 200ms);
  const auto writes = [&] {
    return writer.try_call({"DEL", "b"}).type == local::admin_reply::kind::integer;
  };
  ASSERT_TRUE(local::eventually([&] { return !writes(); }));
  running.wait_for_output("is holding its writes 1 min at a time");
  running.signal(SIGINT);
  EXPECT_TRUE(exited_with(running.finish(), 1));
  EXPECT_TRUE(local::eventually(writes));
}

TEST_F(scenario_on_valkey, lost_zone_freezes_its_nodes_for_longer_than_a_failover_takes) {
  background_program running(
      cluster().command("lost-zone", {"--zone=az-b", "--json", "--rate=50"}));
  const auto frozen_zones = [] {
    std::string zones;
    for (const local::server* node : cluster().nodes.nodes()) {
      const pid_t process = std::stoi(local::read_file(node->directory() / local::pid_file));
      if (process_state(process) == 'T') zones += node->zone();
    }
    return zones;
  };
  ASSERT_TRUE(local::eventually([&] { return frozen_zones() == "az-baz-b"; })) << frozen_zones();
  running.signal(SIGINT);
  const json report = json::parse(running.finish().output);
  EXPECT_EQ(frozen_zones(), "");
  EXPECT_EQ(report["problems"], json::array());
  EXPECT_EQ(report["steps"][0]["shards"], json::array({1}));
  EXPECT_EQ(report["objectives"][1]["shards"], "target");
  EXPECT_GT(report["objectives"][1]["begin_seconds"], 300);
}

TEST_F(scenario_on_valkey, lost_zone_exempts_only_the_shard_that_it_holds_whole) {
  const local::cluster& nodes = cluster().nodes;
  std::string zones = nodes.replica(0).address().to_string() + "=lost";
  for (const std::size_t shard : {0U, 1U}) {
    zones += "," + nodes.primary(shard).address().to_string() + "=lost";
  }
  background_program running({"slotwise", "drill", nodes.url() + "?timeout=30s&zones=" + zones,
                              "--scenario=lost-zone", "--zone=lost", "--json", "--rate=50"});
  const pid_t struck = std::stoi(local::read_file(nodes.primary(1).directory() / local::pid_file));
  ASSERT_TRUE(local::eventually([&] { return process_state(struck) == 'T'; }));
  running.signal(SIGINT);
  const json report = json::parse(running.finish().output);
  EXPECT_EQ(report["objectives"][1]["exempt_shards"], json::array({0}));
  EXPECT_EQ(report["unchecked"],
            json::array({"Takeover was not checked for shard 0: all its copies are struck."}));
}

TEST_F(scenario_on_valkey, resharding_moves_slots_away_and_back) {
  cluster().expect_slots_to_go_and_return();
}

TEST_F(scenario_on_valkey, reconnect_storm_drops_every_client) {
  cluster().expect_clients_to_be_dropped();
}

TEST_F(scenario_on_valkey, killed_primary_returns_with_its_keys_and_says_how_to_fail_back) {
  local::server& primary = cluster().nodes.primary(0);
  const std::int64_t keys = cluster().keys_in(0);
  const std::string run = primary.info("run_id");
  local::server& replica = cluster().nodes.replica(0);
  ASSERT_TRUE(local::eventually([&] { return replica.call({"DBSIZE"}).integer == keys; }));

  primary.call({"CONFIG", "SET", "slowlog-max-len", "77"});

  const json report = cluster().report_of("killed-primary");
  EXPECT_EQ(report["failovers"][0]["forced"], true);
  EXPECT_TRUE(contains(report["unchecked"].dump(), "not checked: the fault is too short"));
  EXPECT_NE(primary.info("run_id"), run);
  EXPECT_EQ(primary.call({"CONFIG", "GET", "slowlog-max-len"})[1].text, "77");
  EXPECT_FALSE(leads(primary));
  EXPECT_TRUE(local::eventually([&] { return cluster().keys_in(0) == keys; }));
  const std::string node = primary.address().to_string();
  ASSERT_EQ(report["failovers"][0]["command"],
            "slotwise cli " + node + " --node " + node + " CLUSTER FAILOVER");
  // A node refuses while it has no gossip link to its primary.
  EXPECT_TRUE(local::eventually([&] {
    return bool(exited_with(
        run_slotwise({"cli", node + "?timeout=20s", "--node", node, "CLUSTER", "FAILOVER"}), 0));
  }));
  // Valkey gives up after 5 s, which a starved machine may need.
  ASSERT_TRUE(local::eventually([&] { return leads(primary); }, 6s) || local::eventually([&] {
                primary.try_call({"CLUSTER", "FAILOVER", "FORCE"});
                return local::eventually([&] { return leads(primary); }, 6s);
              }));
  ASSERT_TRUE(local::eventually([&] { return replica.info("master_link_status") == "up"; }));
}

TEST_F(scenario_on_valkey, on_a_terminal_it_offers_to_fail_back) {
  const auto terminal = local::find_program("script");
  if (!terminal) return go_without("needs script, of bsdutils");
  local::write_file(cluster().scratch.path() / "answer", "y\n");
  const auto ran =
      background_program(
          {*terminal, "-qec",
           R"("$DRILL" drill "$URL" --scenario killed-primary --shard 2 --for 100ms --no-load)",
           "/dev/null"},
          {"SHELL=/bin/sh", "DRILL=" + (bin_directory() / "slotwise").string(),
           "URL=" + cluster().nodes.url()},
          cluster().scratch.path() / "answer")
          .finish();
  EXPECT_TRUE(exited_with(ran, 0));
  EXPECT_TRUE(contains(ran.output, "No replica took over shard 2 by itself, so the drill forced"));
  EXPECT_TRUE(contains(ran.output, "Fail back now? [y/N]"));
  EXPECT_TRUE(contains(ran.output, "Shard 2 has failed back"));
  EXPECT_TRUE(leads(cluster().nodes.primary(2)));
}

TEST_F(scenario_on_valkey, a_node_that_it_could_not_start_again_is_not_killed) {
  local::server& primary = cluster().nodes.primary(1);
  const std::string run = primary.info("run_id");
  const auto record = primary.directory() / local::pid_file;
  std::filesystem::rename(record, record.string() + ".away");
  const auto refused =
      background_program(cluster().command("killed-primary", {"--shard=1"})).finish();
  std::filesystem::rename(record.string() + ".away", record);
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "was not started by your `slotwise cluster up`"));

  primary.call({"ACL", "SETUSER", "default", "-config|rewrite"});
  const auto unsaved =
      background_program(cluster().command("killed-primary", {"--shard=1"})).finish();
  primary.call({"ACL", "SETUSER", "default", "+@all"});
  EXPECT_TRUE(exited_with(unsaved, 1));
  EXPECT_TRUE(contains(unsaved.errors, "let it do CONFIG REWRITE"));
  EXPECT_EQ(primary.info("run_id"), run);
}

TEST(scenario_on_redis, slots_move_key_by_key_or_not_at_all_and_the_only_copy_is_not_killed) {
  const auto redis = local::find_engine("redis");
  if (!redis) return go_without("needs redis-server");
  scenario_cluster cluster({.node = {.engine = *redis}, .node_timeout = 5min});
  cluster.fill();
  cluster.expect_slots_to_go_and_return({"--writes=20"});
  EXPECT_TRUE(contains(cluster.nodes.primary(1).call({"INFO", "commandstats"}).text,
                       "cmdstat_restore-asking"));

  const std::string before = cluster.layout();
  cluster.nodes.primary(1).call({"ACL", "SETUSER", "default", "-restore-asking"});
  const auto failed = background_program(cluster.command("resharding", {"--rate=50"})).finish();
  EXPECT_TRUE(exited_with(failed, 1));
  EXPECT_TRUE(contains(failed.output, "ERROR: the fault reshard at"));
  EXPECT_EQ(cluster.layout(), before);
  EXPECT_FALSE(contains(cluster.nodes.primary(0).call({"CLUSTER", "NODES"}).text, "->-"));
  EXPECT_FALSE(contains(cluster.nodes.primary(1).call({"CLUSTER", "NODES"}).text, "-<-"));

  const auto refused = background_program(cluster.command("killed-primary", {})).finish();
  EXPECT_TRUE(exited_with(refused, 1));
  EXPECT_TRUE(contains(refused.errors, "would lose its keys"));
}

/// The lease is one that a loaded machine does not miss.
class scenario_on_ours : public ::testing::Test {
protected:
  void SetUp() override {
    if (!local::find_etcd()) return go_without("needs etcd-server");
    if (shared) return;
    shared = std::make_unique<scenario_cluster>(
        local::cluster_options{.node = {.engine = our_engine(), .flags = {"--enable-faults"}},
                               .replicas = 1,
                               .node_timeout = 10s});
    shared->fill();
  }

  static void TearDownTestSuite() { shared.reset(); }

  static inline std::unique_ptr<scenario_cluster> shared;
};

TEST_F(scenario_on_ours, resharding_moves_slots_back_also_on_ctrl_c) {
  const std::string before = shared->layout();
  const std::int64_t keys = shared->keys_in(0);
  background_program running(shared->command("resharding", {"--for=30m", "--rate=100"}));
  ASSERT_TRUE(local::eventually([&] { return shared->layout() != before; }));
  running.signal(SIGINT);
  const auto ended = running.finish();
  EXPECT_TRUE(contains(ended.output, "slots moved away and back: 4."));
  EXPECT_TRUE(contains(ended.output, "INTERRUPTED"));
  EXPECT_TRUE(
      local::eventually([&] { return shared->layout() == before && shared->keys_in(0) == keys; }));
}

TEST_F(scenario_on_ours, reconnect_storm_drops_every_client) {
  shared->expect_clients_to_be_dropped();
}

TEST_F(scenario_on_ours, lost_zone_warns_of_the_lease) {
  const auto ran =
      background_program(shared->command("lost-zone", {"--for=100ms", "--no-load"})).finish();
  EXPECT_TRUE(exited_with(ran, 0));
  EXPECT_TRUE(contains(ran.errors, "a fault that outlasts the lease (10 s here)"));
  EXPECT_TRUE(contains(ran.output, "ends    Zone az-a (2 nodes) is frozen"));
}

TEST_F(scenario_on_ours, killed_primary_returns_on_ctrl_c_and_is_failed_back_to) {
  local::server& primary = shared->nodes.primary(0);
  const std::string before = shared->layout();
  const std::string run = primary.info("run_id");
  background_program running(
      shared->command("killed-primary", {"--for=30m", "--no-load", "--fail-back", "--json"}));
  ASSERT_TRUE(local::eventually([&] { return leads(shared->nodes.replica(0)); }, 2min));
  running.signal(SIGINT);
  const json report = json::parse(running.finish().output);
  EXPECT_EQ(report["problems"], json::array());
  EXPECT_EQ(report["failovers"][0]["failed_back"], true);
  EXPECT_EQ(report["failovers"][0]["command"], "slotwise cluster failover --to " +
                                                   primary.address().to_string() + " --meta " +
                                                   shared->nodes.meta());
  EXPECT_NE(primary.info("run_id"), run);
  EXPECT_TRUE(local::eventually([&] { return shared->layout() == before; }));
}

TEST_F(scenario_on_ours, a_failed_replica_excuses_no_takeover_and_ctrl_c_ends_the_wait_for_a_node) {
  // Nothing after this could count on the cluster.
  const std::unique_ptr<scenario_cluster> spent = std::move(shared);
  local::cluster& nodes = spent->nodes;
  ASSERT_EQ(::kill(nodes.replica(1).pid(), SIGKILL), 0);
  const auto is_unlisted = [&](local::server* node) {
    return node == &nodes.replica(1) || node->call({"CLUSTER", "SLOTS"})[1].elements.size() == 3;
  };
  ASSERT_TRUE(
      local::eventually([&] { return std::ranges::all_of(nodes.nodes(), is_unlisted); }, 2min));

  // Shard 1's primary is in this zone.
  background_program running(spent->command("lost-zone", {"--zone=az-b", "--json", "--rate=50"}));
  const pid_t primary = nodes.primary(1).pid();
  ASSERT_TRUE(local::eventually([&] { return process_state(primary) == 'T'; }));
  ASSERT_EQ(::kill(primary, SIGKILL), 0);
  running.signal(SIGINT);
  running.wait_for_errors("to rejoin its shard; Ctrl-C ends the wait");
  running.signal(SIGINT);
  const auto asked = std::chrono::steady_clock::now();
  const json report = json::parse(running.finish().output);
  EXPECT_LT(std::chrono::steady_clock::now() - asked, 110s) << "it would wait for two minutes";
  EXPECT_TRUE(contains(report["problems"].dump(), "has not rejoined"));
  EXPECT_EQ(report["objectives"][1]["shards"], "target");
  EXPECT_EQ(report["unchecked"], json::array());
}

}  // namespace
}  // namespace slotwise::test
