// Messages and invalidations between real nodes: replicas, other shards, and slots that move.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/certificate_authority.hpp>
#include "server/net/pushes.hpp"
#include "server/replication/file_shard.hpp"

namespace slotwise::test {
namespace {

class shard_messages : public file_shard {};

TEST_F(shard_messages, reach_replicas_as_do_invalidations_and_outlast_a_restart) {
  start_all(2);
  raw_client client = resp3_client(address_of(1), {"SSUBSCRIBE", "s"});
  EXPECT_EQ(node(0).number("pubsub_links_out"), 0U);
  EXPECT_EQ(node(0).call({"SPUBLISH", "s", "down"}).integer, 0) << "it counts its own subscribers";
  EXPECT_EQ(heard(client), "smessage s down");

  client.pipeline({{"READONLY"}, {"CLIENT", "TRACKING", "ON"}, {"GET", "k"}});
  node(0).call({"SET", "k", "v"});
  EXPECT_EQ(heard(client), "invalidate k");
  node(0).call({"FLUSHALL"});
  EXPECT_EQ(heard(client), "invalidate nil");

  node(1).kill();
  node(0).call({"PUBLISH", "c", "lost"});
  EXPECT_TRUE(local::eventually([&] {
    node(0).call({"PUBLISH", "c", "lost"});
    return node(0).number("pubsub_link_bytes_dropped") > 0;
  }));
  EXPECT_TRUE(node(0).logs("miss published messages"));
  node(1).restart();
  raw_client again = resp3_client(address_of(1), {"SUBSCRIBE", "d"});
  EXPECT_TRUE(local::eventually([&] {
    node(0).call({"PUBLISH", "d", "back"});
    return !pushed_so_far(again).empty();
  }));
}

TEST_F(shard_messages, for_a_frozen_node_are_bounded_and_hold_up_nobody) {
  start_all(2);
  node(0).call({"PUBLISH", "c", "first"});
  ASSERT_TRUE(shows(1, "pubsub_link_bytes_received", "8"));
  node(1).freeze();
  const std::string payload(4 * mib, 'x');
  std::size_t published = 0;
  while (node(0).number("pubsub_link_bytes_dropped") == 0) {
    ASSERT_EQ(node(0).call({"PUBLISH", "c", payload}).integer, 0);
    ASSERT_LT(++published, 50U);
  }
  node(1).thaw();
}

TEST_F(shard_messages, travel_with_the_password_and_mutual_tls) {
  local::certificate_authority authority;
  start_all(2, {.password = "sesame", .tls = tls_by(authority, true)});
  node(1).call({"PUBLISH", "c", std::string(mib, 'x')});
  EXPECT_TRUE(shows(0, "pubsub_link_bytes_received", std::to_string(4 + 1 + mib)));
}

/// The parameter says whether the cluster runs on a topology file, and not on etcd.
class cluster_messages : public ::testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(file, cluster_messages, ::testing::Bool());

TEST_P(cluster_messages, reach_every_shard_or_follow_their_slot) {
  const local::cluster_options plan{.node = {.engine = our_engine(), .flags = {"--workers", "2"}},
                                    .shards = 2,
                                    .node_timeout = std::chrono::minutes(5),
                                    .topology_file = GetParam()};
  if (!GetParam() && !plan.uses_etcd()) return go_without("etcd is not installed");
  local::cluster nodes(plan);
  const std::size_t heir = 1 - nodes.shard_of("s");
  local::server& first = nodes.primary(1 - heir);
  local::server& second = nodes.primary(heir);

  raw_client client = resp3_client(first.address(), {"PSUBSCRIBE", "c*"});
  for (int n = 0; n < 50; ++n) second.call({"PUBLISH", "c", std::to_string(n)});
  for (int n = 0; n < 50; ++n) ASSERT_EQ(heard(client), "pmessage c* c " + std::to_string(n));

  EXPECT_TRUE(has(second.try_call({"SPUBLISH", "s", "m"}).text, "MOVED"));
  EXPECT_EQ(said(client, {"SSUBSCRIBE", "s"}), "ssubscribe s 1");
  EXPECT_EQ(first.call({"SPUBLISH", "s", "m"}).integer, 1);
  EXPECT_EQ(heard(client), "smessage s m");
  EXPECT_EQ(first.info("pubsub_links_out"), "0");
  raw_client cache = resp3_client(first.address(), {"CLIENT", "TRACKING", "ON"});
  EXPECT_EQ(said(cache, {"GET", "{s}absent"}), "nil");

  const slot_range moving{slot_of("s"), slot_of("s")};
  GetParam() ? nodes.reassign(moving, heir) : nodes.migrate(moving, heir);
  EXPECT_EQ(heard(client), "sunsubscribe s 0");
  EXPECT_EQ(heard(cache), "invalidate {s}absent");
  EXPECT_TRUE(has(said(client, {"SSUBSCRIBE", "s"}), "MOVED"));
  EXPECT_EQ(second.call({"SPUBLISH", "s", "m"}).integer, 0);
}

}  // namespace
}  // namespace slotwise::test
