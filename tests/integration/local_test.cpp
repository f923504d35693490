// The local servers, clusters and relays that the tools and the other tests stand on.
#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

#include <slotwise/local/cluster.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/local/relay.hpp>
#include <slotwise/local/wait.hpp>

#include <set>

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;
using local::admin_reply;
using local_servers = needs_engine;

TEST(local_process, gets_its_arguments_as_they_are_and_gives_its_output_and_status) {
  const auto done = local::run(
      {.arguments = {"sh", "-c", R"(printf %s "$1$EXTRA"; echo no >&2; exit 3)", "sh", "$(id) *"},
       .environment = {"EXTRA=!"}});
  EXPECT_EQ(done.output, "$(id) *!");
  EXPECT_EQ(done.errors, "no\n");
  EXPECT_EQ(done.status, 3);
}

TEST(local_process, that_cannot_start_or_does_not_end_is_an_error) {
  EXPECT_THROW(local::run({.arguments = {"slotwise-no-such-program"}}), local::failure);
  EXPECT_THROW(local::run({.arguments = {"true"}, .directory = "/no/such/place"}), local::failure);
  EXPECT_THROW(local::run({.arguments = {"sleep", "60"}}, 10ms), local::failure);
}

TEST(local_port, is_never_given_out_twice) {
  const std::vector<local::reserved_port> ports(500);
  std::set<std::uint16_t> numbers;
  for (const auto& port : ports) numbers.insert(port.number());
  EXPECT_EQ(numbers.size(), ports.size());
}

TEST_F(local_servers, take_any_password_and_restart_on_the_same_port) {
  // slotwise-server's password is the one line of a file.
  const std::string password = test_engine().is_slotwise() ? "a \"b\"" : "a \"b\"\nport 1";
  local::server node({.engine = test_engine(), .password = password});
  node.call({"SET", "k", "v"});
  EXPECT_THROW(local::admin(node.address()).call({"GET", "k"}), local::failure);
  EXPECT_EQ(node.stop(), 0);
  node.restart();
  EXPECT_EQ(node.call({"DBSIZE"}).integer, test_engine().is_slotwise() ? 1 : 0);
}

TEST_F(local_servers, that_cannot_start_show_their_log) {
  try {
    const local::server node({.engine = test_engine(), .config = {"no-such-setting = 1"}});
    FAIL() << "it started";
  } catch (const local::failure& error) {
    EXPECT_NE(std::string(error.what()).find("no-such-setting"), std::string::npos) << error.what();
  }
}

TEST_F(local_servers, restart_with_other_flags_and_give_their_exit_status) {
  const std::string flag = test_engine().is_slotwise() ? "--max-clients" : "--maxclients";
  local::server node({.engine = test_engine(), .flags = {flag, "77"}});
  EXPECT_EQ(node.info("maxclients"), "77");
  node.restart({flag, "88"});
  EXPECT_EQ(node.info("maxclients"), "88");
  EXPECT_EQ(node.stop(), 0);
}

TEST_F(local_servers, show_their_very_bytes_to_a_raw_client) {
  const local::server node({.engine = test_engine()});
  raw_client client(node.address());
  EXPECT_EQ(client.call_parsed({"HELLO", "3"}).at("proto").integer, 3);
  EXPECT_EQ(client.try_read(1ms), std::nullopt);
  const std::string large(1 << 20, 'x');
  const auto echoes = client.pipeline(std::vector<command_words>(20, {"ECHO", large}));
  EXPECT_TRUE(parse_reply(echoes.at(19)).text == large);
  client.send_bytes("GET k\r\nQUIT\r\n");
  EXPECT_EQ(client.read(), "_\r\n");
  EXPECT_EQ(client.read_until_closed(), "+OK\r\n");
  EXPECT_THROW(client.read(), local::failure);
}

TEST_F(local_servers, once_released_are_found_and_stopped_by_their_directory) {
  const local::temporary_directory home;
  local::server node({.engine = test_engine(), .directory = home.path() / "one"});
  node.freeze();
  node.release();
  EXPECT_EQ(local::stop_servers(home.path()), 1U);
  EXPECT_EQ(node.try_call({"PING"}).type, admin_reply::kind::error);
  EXPECT_EQ(local::stop_servers(home.path()), 0U);
}

TEST_F(local_servers, form_a_cluster_with_every_shard_in_every_zone) {
  const local::cluster cluster({.node = {.engine = test_engine()}, .replicas = 2});
  std::set<std::string> primary_zones;
  for (std::size_t shard = 0; shard < 3; ++shard) {
    std::set<std::string> zones;
    for (const auto* copy : cluster.copies(shard)) zones.insert(copy->zone());
    EXPECT_EQ(zones.size(), 3U);
    primary_zones.insert(cluster.primary(shard).zone());
  }
  EXPECT_EQ(primary_zones.size(), 3U);
  for (auto* node : cluster.nodes()) {
    const admin_reply slots = node->call({"CLUSTER", "SLOTS"});
    ASSERT_EQ(slots.elements.size(), 3U);
    for (const auto& entry : slots.elements) EXPECT_EQ(entry.elements.size(), 2U + 3U);
  }
  EXPECT_EQ(cluster.primary(cluster.shard_of("k")).call({"SET", "k", "v"}).text, "OK");
}

TEST_F(local_servers, can_be_reached_through_a_relay_that_delays_swallows_and_resets) {
  local::server node({.engine = test_engine()});
  local::relay relay(node.address());
  local::admin through(relay.address());
  const std::string large(5 << 20, 'x');
  EXPECT_TRUE(through.call({"ECHO", large}).text == large);

  relay.set_delay(50ms);
  const auto start = std::chrono::steady_clock::now();
  through.call({"PING"});
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);

  relay.reset_connections();
  EXPECT_EQ(relay.connections_open(), 0U);
  relay.set_black_hole(true);
  EXPECT_THROW(local::admin(relay.address(), "", 100ms).call({"SET", "k", "v"}), local::failure);
  EXPECT_EQ(node.call({"EXISTS", "k"}).integer, 0);
  relay.set_black_hole(false);
  EXPECT_TRUE(local::eventually([&] { return node.call({"EXISTS", "k"}).integer == 1; }));
  EXPECT_EQ(relay.connections_accepted(), 2U);
}

}  // namespace
}  // namespace slotwise::test
