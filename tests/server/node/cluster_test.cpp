// What a real server says of its cluster, alone and with a topology file.
#include <csignal>
#include <regex>
#include <set>

#include <slotwise/slot.hpp>

#include "beside_valkey.hpp"

namespace slotwise::test {
namespace {

using ::testing::HasSubstr;

class cluster_commands : public beside_valkey {
protected:
  /// Without what differs between any two nodes: ids, ports, and the epoch in CLUSTER NODES.
  static std::string anonymous(raw_client& client, const local::server& node,
                               const command_words& command) {
    const std::regex own("[0-9a-f]{40}|" + std::to_string(node.port()) + "(@[0-9]+)?");
    const std::regex length("^[$=][0-9]+");
    return std::regex_replace(std::regex_replace(client.call(command), own, "#"), length, "");
  }

  void expect_same_topology() {
    for (const char* subcommand : {"SLOTS", "SHARDS", "NODES", "MYID", "MYSHARDID"}) {
      EXPECT_EQ(anonymous(*ours, *our_node, {"CLUSTER", subcommand}),
                anonymous(*theirs, *their_node, {"CLUSTER", subcommand}));
    }
    const auto zone_in_hello = [](raw_client& client) {
      const std::string reply = client.call({"HELLO"});
      return reply.substr(std::min(reply.find("availability_zone"), reply.size()));
    };
    EXPECT_EQ(zone_in_hello(*ours), zone_in_hello(*theirs));
    EXPECT_EQ(our_node->info("availability_zone"), their_node->info("availability_zone"));
    expect_same(
        {{"CONFIG", "GET", "availability-zone"}, {"CONFIG", "GET", "cluster-announce-hostname"}});
  }
};
INSTANTIATE_TEST_SUITE_P(resp, cluster_commands, ::testing::Values(2, 3));

TEST_P(cluster_commands, a_zone_and_a_host_name_are_where_valkey_has_them) {
  if (start("az-a", "a.example")) expect_same_topology();
}

TEST_P(cluster_commands, without_them_the_replies_are_valkeys_too) {
  if (start()) expect_same_topology();
}

TEST_P(cluster_commands, keys_by_slot_and_errors_are_valkeys) {
  if (!start()) return;
  wait_for_valkey();
  expect_same(
      {{"SET", "a", "1"}, {"MSET", "{b}1", "1", "{b}2", "2"}, {"CLUSTER", "KEYSLOT", "{b}1"}});
  for (const char* slot : {"15495", "0", "-1", "16384", "x"}) {
    expect_same({{"CLUSTER", "COUNTKEYSINSLOT", slot},
                 {"CLUSTER", "GETKEYSINSLOT", slot, "5"},
                 {"CLUSTER", "GETKEYSINSLOT", slot, "0"},
                 {"CLUSTER", "GETKEYSINSLOT", slot, "-1"}});
  }
  expect_same({{"CLUSTER", "REPLICAS", "nobody"}, {"CLUSTER", "nope"}, {"CLUSTER", "SLOTS", "x"}});
  EXPECT_EQ(ours->call({"CLUSTER", "REPLICAS", our_node->call({"CLUSTER", "MYID"}).text}),
            "*0\r\n");
  for (const char* field :
       {"cluster_state", "cluster_slots_ok", "cluster_known_nodes", "cluster_size"}) {
    EXPECT_EQ(our_node->call({"CLUSTER", "INFO"}).field(field),
              their_node->call({"CLUSTER", "INFO"}).field(field));
  }

  const std::vector<command_words> queries = {{"SLOTSRANGE", "3299", "3301"},
                                              {"ORDERBY", "key-count", "LIMIT", "4"},
                                              {"orderby", "KEY-COUNT", "asc", "limit", "2"},
                                              {"SLOTSRANGE", "5", "4"},
                                              {"SLOTSRANGE", "0", "16384"},
                                              {"SLOTSRANGE", "0"},
                                              {"ORDERBY", "nope"},
                                              {"ORDERBY", "cpu-usec", "LIMIT", "0"},
                                              {"ORDERBY", "cpu-usec", "LIMIT"},
                                              {"ORDERBY", "cpu-usec", "ASC", "DESC"}};
  for (command_words query : queries) {
    query.insert(query.begin(), {"CLUSTER", "SLOT-STATS"});
    const raw_reply reply = ours->call_parsed(query);
    const raw_reply model = theirs->call_parsed(query);
    EXPECT_EQ(reply.text, model.text);
    ASSERT_EQ(reply.elements.size(), model.elements.size());
    for (std::size_t i = 0; i < model.elements.size(); ++i) {
      EXPECT_EQ(reply[i][0], model[i][0]);
      EXPECT_EQ(reply[i][1].kind, model[i][1].kind);
      EXPECT_EQ(reply[i][1].at("key-count"), model[i][1].at("key-count"));
    }
  }
}

TEST(slot_stats, each_metric_finds_the_slot_that_leads_in_it) {
  local::server node({.engine = our_engine(), .flags = {"--workers", "3"}});
  raw_client client(node.address());
  const command_words large = {"SET", "a", std::string(10'000, 'v')};
  client.pipeline({large, {"SET", "b", std::string(1000, 'v')}, {"MSET", "{c}1", "", "{c}2", ""}});
  client.pipeline(std::vector<command_words>(2000, {"GET", "b"}));

  const auto leader = [&](const std::string& metric) {
    const raw_reply top =
        client.call_parsed({"CLUSTER", "SLOT-STATS", "ORDERBY", metric, "LIMIT", "1"});
    return std::pair(top[0][0].integer, top[0][1].at(metric).integer);
  };
  const auto slot = [&](const std::string& key) {
    return node.call({"CLUSTER", "KEYSLOT", key}).integer;
  };
  using ::testing::Gt;
  using ::testing::Pair;
  EXPECT_THAT(leader("key-count"), Pair(slot("c"), 2));
  EXPECT_THAT(leader("stored-bytes"), Pair(slot("a"), Gt(10'000)));
  EXPECT_THAT(leader("network-bytes-in"), Pair(slot("b"), Gt(2000 * 20)));
  EXPECT_THAT(leader("network-bytes-out"), Pair(slot("b"), 2000 * 1009 + 5));
  EXPECT_THAT(leader("cpu-usec").second, Gt(0));
}

TEST(lone_node, on_all_addresses_announces_the_one_that_each_client_dialled) {
  local::server node(
      {.engine = our_engine(), .password = "secret", .flags = {"--bind", "0.0.0.0"}});
  for (const std::string host : {"127.0.0.1", "127.0.0.2"}) {
    local::admin client({host, node.port()}, "secret");
    EXPECT_EQ(client.call({"CLUSTER", "SLOTS"})[0][2][0].text, host);
    EXPECT_THAT(client.call({"CLUSTER", "NODES"}).text, HasSubstr(' ' + host + ':'));
  }
  EXPECT_THAT(node.try_call({"CONFIG", "SET", "requirepass", ""}).text,
              HasSubstr("--allow-no-password"));
}

TEST(lone_node, keeps_its_id_when_its_address_changes) {
  local::server node({.engine = our_engine()});
  const std::string id = node.call({"CLUSTER", "MYID"}).text;
  node.signal(SIGHUP);
  EXPECT_TRUE(
      local::eventually([&] { return node.log().find("no --topology") != std::string::npos; }));
  node.restart({"--announce-address", "db.example:7"});
  const local::admin_reply entry = node.call({"CLUSTER", "SLOTS"})[0][2];
  EXPECT_EQ(entry[0].text, "db.example");
  EXPECT_EQ(entry[1].integer, 7);
  EXPECT_EQ(entry[2].text, id);
}

class with_a_topology_file : public ::testing::Test {
protected:
  with_a_topology_file() {
    describe(5, R"(["0-8000", 8002])", R"(["8003-16383"])");
    node.emplace(local::server_options{
        .engine = our_engine(), .port = port.number(), .flags = {"--topology", file}});
  }

  void describe(int epoch, const std::string& own, const std::string& other) const {
    local::write_file(
        file, R"({"epoch": )" + std::to_string(epoch) + R"(, "shards": [{"slots": )" + other +
                  R"(, "nodes": [{"address": "127.0.0.1:1", "zone": "az-b"}]}, {"slots": )" + own +
                  R"(, "nodes": [{"address": ")" + port.address().to_string() +
                  R"(", "zone": "az-a"}]}]})");
  }

  void reload_and_see(const std::string& line) {
    const std::size_t before = node->log().size();
    node->signal(SIGHUP);
    ASSERT_TRUE(local::eventually([&] {
      return node->log().find(line, before) != std::string::npos;
    })) << node->log();
  }

  std::string metrics() const { return http_get(node->metrics_address(), "/metrics").body; }

  local::temporary_directory scratch;
  std::string file = scratch.path() / "topology.json";
  local::reserved_port port;
  std::optional<local::server> node;
};

TEST_F(with_a_topology_file, a_node_serves_its_slots_and_redirects_the_rest) {
  EXPECT_EQ(node->call({"SET", "b", "1"}).text, "OK");
  EXPECT_EQ(node->try_call({"GET", "a"}).text, "MOVED 15495 127.0.0.1:1");
  EXPECT_EQ(node->info("availability_zone"), "az-a");
  EXPECT_EQ(node->call({"CLUSTER", "INFO"}).field("cluster_slots_assigned"), "16383");
  EXPECT_THAT(node->call({"CLUSTER", "NODES"}).text,
              AllOf(HasSubstr(" myself,master - 0 0 5 connected 0-8000 8002\n"),
                    HasSubstr(" 127.0.0.1:1@0 master - 0 0 5 connected 8003-16383\n")));
  const local::admin_reply slots = node->call({"CLUSTER", "SLOTS"});
  ASSERT_EQ(slots.elements.size(), 3U);
  EXPECT_EQ(slots[1][0].integer, 8002);
  EXPECT_EQ(slots[2][2][3][1].text, "az-b");
  EXPECT_EQ(node->call({"CLUSTER", "SLOT-STATS", "SLOTSRANGE", "8000", "9000"}).elements.size(),
            2U);
  EXPECT_THAT(node->log(), HasSubstr("1 slot(s) are in no shard"));
}

TEST_F(with_a_topology_file, keys_of_slots_that_have_left_are_not_listed_counted_or_drawn) {
  std::set<std::string> kept;
  for (int n = 0; n < 400; ++n) {
    const std::string key = std::to_string(n);
    const std::size_t slot = to_index(slot_of(key));
    if (slot <= 8000) node->call({"SET", key, "1"});
    if ((slot >= 1001 && slot <= 2000) || (slot >= 5000 && slot <= 6003)) kept.insert(key);
  }
  node->call({"SET", "b", "1"});
  describe(6, R"(["1001-2000", "5000-6003"])", "[]");
  reload_and_see("at epoch 6");

  std::multiset<std::string> scanned;
  for (std::string cursor = "00"; cursor != "0";) {
    const local::admin_reply page = node->call({"SCAN", cursor, "COUNT", "3"});
    cursor = page[0].text;
    for (const local::admin_reply& key : page[1].elements) scanned.insert(key.text);
    EXPECT_TRUE(kept.contains(node->call({"RANDOMKEY"}).text));
  }
  EXPECT_THAT(scanned, ::testing::ElementsAreArray(kept));
  EXPECT_EQ(node->call({"KEYS", "*"}).elements.size(), kept.size());
  EXPECT_EQ(node->call({"DBSIZE"}).integer, std::ssize(kept));
  EXPECT_EQ(node->call({"CLUSTER", "GETKEYSINSLOT", "3300", "9"})[0].text, "b");
}

TEST_F(with_a_topology_file, a_slot_that_leaves_and_returns_still_has_its_keys) {
  node->call({"SET", "b", "kept"});
  describe(6, "[]", R"(["0-9000"])");
  reload_and_see("no longer owns 8002 slot(s)");
  EXPECT_EQ(node->try_call({"GET", "b"}).text, "MOVED 3300 127.0.0.1:1");
  EXPECT_EQ(node->try_call({"GET", "a"}).text, "CLUSTERDOWN Hash slot not served");
  EXPECT_EQ(node->call({"CLUSTER", "SLOTS"}).elements.size(), 1U);
  EXPECT_EQ(node->info("unowned_keys"), "1");

  describe(7, R"(["0-16383"])", "[]");
  reload_and_see("at epoch 7");
  EXPECT_EQ(node->call({"GET", "b"}).text, "kept");
}

TEST_F(with_a_topology_file, a_slot_that_leaves_ends_the_waits_and_breaks_the_watches_on_it) {
  ASSERT_TRUE(local::eventually([&] { return node->info("repl_takes_writes") == "1"; }));
  raw_client waiter(node->address());
  waiter.send({"BLPOP", "b", "0"});
  ASSERT_TRUE(local::eventually([&] { return node->info("blocked_clients") == "1"; }));
  raw_client of_leaving(node->address());
  ASSERT_EQ(of_leaving.call({"WATCH", "{b}absent"}), "+OK\r\n");
  raw_client of_staying(node->address());
  ASSERT_EQ(of_staying.call({"WATCH", "{c}absent"}), "+OK\r\n");

  describe(6, R"(["4000-8000"])", R"(["0-3999"])");
  reload_and_see("at epoch 6");
  EXPECT_EQ(waiter.read(), "-MOVED 3300 127.0.0.1:1\r\n");
  const std::vector<command_words> increment{{"MULTI"}, {"INCR", "c"}, {"EXEC"}};
  EXPECT_EQ(of_leaving.pipeline(increment).back(), "*-1\r\n");
  EXPECT_EQ(of_staying.pipeline(increment).back(), "*1\r\n:1\r\n");
}

TEST_F(with_a_topology_file, a_bad_file_is_refused_and_the_old_one_kept) {
  const std::string before = node->call({"CLUSTER", "NODES"}).text;
  describe(6, R"(["0-9000"])", R"(["9000-16383"])");
  reload_and_see(file + ": line 1, column 108: shards[1].slots: slot 9000 is already in shards[0]");
  describe(4, R"(["0-16383"])", "[]");
  reload_and_see("4 is older than the 5 in use");
  std::filesystem::remove(file);
  reload_and_see("No such file or directory; keeping the topology of epoch 5");
  EXPECT_EQ(node->call({"CLUSTER", "NODES"}).text, before);
  EXPECT_THAT(metrics(), AllOf(HasSubstr("\nslotwise_server_topology_file_refused 1\n"),
                               HasSubstr("reloads_total{outcome=\"refused\"} 3\n")));

  describe(6, R"(["0-16383"])", "[]");
  reload_and_see("at epoch 6");
  EXPECT_THAT(metrics(), AllOf(HasSubstr("\nslotwise_server_topology_file_refused 0\n"),
                               HasSubstr("\nslotwise_server_topology_epoch 6\n")));
}

}  // namespace
}  // namespace slotwise::test
