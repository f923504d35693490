// `slotwise topology` and `slotwise route` against real servers.
#include "programs.hpp"

namespace slotwise::test {
namespace {

using map_commands = on_suite_cluster;

TEST_F(map_commands, topology_lists_every_node_with_its_role_and_zone) {
  const json map = json::parse(run_slotwise({"topology", url(), "--json"}).output);
  EXPECT_EQ(map["covered_slots"], 16384);
  ASSERT_EQ(map["shards"].size(), 3U);
  EXPECT_EQ(map["shards"][0]["slots"], json::parse("[[0, 5460]]"));
  for (std::size_t shard = 0; shard < 3; ++shard) {
    const json& listed = map["shards"][shard];
    EXPECT_EQ(listed["primary"]["address"], cluster().primary(shard).address().to_string());
    EXPECT_TRUE(listed["primary"].contains("hostname"));
    EXPECT_EQ(listed["replicas"][0]["id"], cluster().replica(shard).id());
    EXPECT_EQ(listed["replicas"][0]["zone"], cluster().replica(shard).zone());
  }

  const auto table = run_slotwise({"topology", url()});
  EXPECT_TRUE(contains(table.output,
                       cluster().primary(0).address().to_string() + "  primary  az-a  0-5460\n"));
}

TEST_F(map_commands, a_zone_cannot_steer_the_terminal) {
  const std::string hostile = cluster().url() + "?zones=127.0.0.1=%C2%9B2J";
  for (const words& command : {words{"topology", hostile}, words{"route", hostile, "key"}}) {
    const auto shown = run_slotwise(command);
    EXPECT_TRUE(exited_with(shown, 0));
    EXPECT_TRUE(contains(shown.output, "\\xc2\\x9b2J"));
  }
}

TEST_F(map_commands, route_shows_where_reads_and_writes_go) {
  const local::server& replica = cluster().replica(1);
  const auto ran = run_slotwise(
      {"route", url("read=zone&zone=" + replica.zone()), key_in(1), key_in(2), "--json"});
  const auto routes = json_lines(ran.output);
  ASSERT_EQ(routes.size(), 2U) << ran.errors;
  EXPECT_EQ(routes[0]["slot"],
            cluster().primary(0).call({"CLUSTER", "KEYSLOT", key_in(1)}).integer);
  EXPECT_EQ(routes[0]["shard"], 1);
  EXPECT_EQ(routes[0]["read"]["address"], replica.address().to_string());
  EXPECT_EQ(routes[0]["write"]["address"], cluster().primary(1).address().to_string());
  EXPECT_EQ(routes[1]["shard"], 2);
}

TEST_F(map_commands, route_names_the_hash_tag) {
  const auto ran = run_slotwise({"route", url(), "--", "-{foo}\n"});
  EXPECT_TRUE(contains(ran.output, R"("-{foo}\n" is in slot 12182 by its tag "foo", on shard 2)"));
}

using independent_servers = needs_engine;

TEST_F(independent_servers, are_shown_by_topology_and_route_and_split_by_cli) {
  local::server light({.engine = test_engine()});
  local::server heavy({.engine = test_engine()});
  const std::string url = light.address().to_string() + ":1 a," + heavy.address().to_string() +
                          ":3 b?sharding=ketama&timeout=20s&connect_timeout=20s";
  EXPECT_EQ(json::parse(run_slotwise({"topology", url, "--json"}).output)["independent"], true);
  EXPECT_TRUE(contains(run_slotwise({"topology", url}).output, "%\nThese are independent"));

  words mset{"cli", url, "MSET"};
  words route{"route", url, "--json"};
  for (int i = 0; i < 40; ++i) {
    route.push_back(std::to_string(i) + ":key");
    mset.insert(mset.end(), {route.back(), "v"});
  }
  ASSERT_TRUE(exited_with(run_slotwise(mset), 0));
  const auto ways = json_lines(run_slotwise(route).output);
  ASSERT_EQ(ways.size(), 40U);
  for (const json& way : ways) {
    local::server& holder = way["shard"] == 0 ? light : heavy;
    EXPECT_EQ(way["write"]["address"], holder.address().to_string());
    EXPECT_EQ(holder.call({"GET", way["key"].get<std::string>()}).text, "v");
  }
  EXPECT_GT(light.call({"DBSIZE"}).integer, 0);
}

}  // namespace
}  // namespace slotwise::test
