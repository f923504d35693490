// The slotwise client on three slotwise-servers.
#include "support/on_cluster.hpp"

#include <map>

namespace slotwise::test {
namespace {

/// The parameter is the protocol.
class own_client : public ::testing::TestWithParam<unsigned> {
protected:
  client connect(const std::string& query = {}) const {
    options settings = patient_options(cluster.url() + query);
    settings.protocol = GetParam();
    settings.auth.emplace().password = "secret";
    return client::connect(settings).value();
  }

  local::cluster cluster{
      {.node = {.engine = our_engine(), .password = "secret"}, .topology_file = true}};
};

INSTANTIATE_TEST_SUITE_P(, own_client, ::testing::Values(2U, 3U),
                         [](const auto& test) { return "resp" + std::to_string(test.param); });

TEST_P(own_client, decodes_strings_counters_hashes_and_expiry) {
  using fields = std::map<std::string, std::string>;
  client db = connect();
  const std::string large = "\r\n" + std::string(3 << 20, '\0');
  EXPECT_TRUE(succeeded(db.set("large", large)));
  EXPECT_TRUE(gave(db.get("large"), large));
  EXPECT_TRUE(gave(db.get("missing"), std::nullopt));

  EXPECT_TRUE(gave(db.exec(cmd::set("n", "1", set_options().if_absent().ttl(1h))), true));
  EXPECT_TRUE(gave(db.exec(cmd::set("n", "2", set_options().if_absent())), false));
  EXPECT_TRUE(gave(db.exec(cmd::incr_by("n", 4)), 5));
  EXPECT_TRUE(gave(db.exec(cmd::incr_by_float("n", 0.25)), 5.25));
  EXPECT_GT(db.exec(cmd::ttl("n"))->remaining, 50min);

  EXPECT_TRUE(gave(db.exec(cmd::hset("h", "a", "one")), true));
  EXPECT_TRUE(gave(db.exec(cmd::hget_all("h")), fields{{"a", "one"}}));
  EXPECT_TRUE(failed(db.exec(cmd::incr("h")), errc::server_error, delivery::rejected));
  EXPECT_TRUE(gave(db.exec(cmd::del("h")), true));
}

TEST_P(own_client, fans_out_over_the_shards_and_keeps_the_order) {
  client db = connect();
  const auto keys = numbered_keys(500);
  batch<void> writes;
  for (const std::string& key : keys) writes.add(cmd::set(key, "of " + key));
  ASSERT_TRUE(all_succeeded(db.exec(writes)));
  const auto values = db.mget(keys);
  ASSERT_EQ(values.size(), keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) EXPECT_TRUE(gave(values[i], "of " + keys[i]));
  for (local::server* node : cluster.nodes()) EXPECT_GT(node->call({"DBSIZE"}).integer, 100);
}

TEST_P(own_client, learns_the_zones_from_the_servers) {
  client db = connect("?read=zone&zone=az-b");
  for (std::size_t shard = 0; shard < 3; ++shard) {
    EXPECT_EQ(db.topology()->shards().at(shard).primary.zone, cluster.primary(shard).zone());
  }
  for (const char* key : {"a", "b", "c"}) ASSERT_TRUE(succeeded(db.get(key)));  // One a shard.
  EXPECT_EQ(db.stats().read().traffic_to(locality::local).reads, 1U);
  EXPECT_EQ(db.stats().read().traffic_to(locality::cross_zone).reads, 2U);
}

TEST_P(own_client, follows_a_slot_that_a_reloaded_topology_moved) {
  client db = connect();
  const hash_slot slot = slot_of("b");
  ASSERT_EQ(cluster.shard_of(slot), 0U);
  cluster.reassign({slot, slot}, 2);
  EXPECT_TRUE(succeeded(db.set("b", "moved")));
  EXPECT_EQ(db.stats().read().moved, 1U);
  EXPECT_EQ(cluster.primary(2).call({"GET", "b"}).text, "moved");
}

}  // namespace
}  // namespace slotwise::test
