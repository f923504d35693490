// Servers without cluster mode, which work as one shard.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

class standalone : public both_clients<on_server> {
protected:
  void SetUp() override {
    on_server::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    SLOTWISE_SKIP_ON_OUR_SERVER("standalone mode");
  }

  local::server& start_replica() {
    replica_.emplace(local::server_options{
        .engine = test_engine(),
        .config = {"replicaof 127.0.0.1 " + std::to_string(server().port())}});
    EXPECT_TRUE(eventually([&] { return replica_->info("master_link_status") == "up"; }));
    return *replica_;
  }

private:
  std::optional<local::server> replica_;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(standalone);

TEST_P(standalone, server_is_one_shard_with_every_slot) {
  auto db = connect(settings);
  EXPECT_FALSE(db.topology()->clustered());
  EXPECT_EQ(db.topology()->covered_slots(), slot_count);
  EXPECT_EQ(db.route("k")->node, server().address());
  EXPECT_TRUE(succeeded(db.set("a", "v")));
  EXPECT_TRUE(succeeded(db.exec(cmd::rename("a", "b")))) << "slots do not matter here";
  EXPECT_EQ(db.call("SCAN", 0)->elements().at(1).elements().at(0).text(), "b");
  EXPECT_TRUE(gave(db.exec(cmd::get("b").read(read_policy::replica)), "v"));
}

TEST_P(standalone, database_is_selected) {
  settings.database = 3;
  ASSERT_TRUE(succeeded(connect(settings).set("k", "v")));
  EXPECT_TRUE(mentions(server().info("db3"), "keys=1"));
}

TEST_P(standalone, database_that_does_not_exist_is_an_error_at_connect) {
  settings.database = 99;
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(mentions(outcome, "out of range"));
  EXPECT_TRUE(mentions(outcome, server().address().to_string()));
}

TEST_P(standalone, seeds_that_are_unrelated_servers_are_an_error) {
  const local::server other({.engine = test_engine()});
  settings.seeds.push_back(other.address());
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(failed(outcome, errc::invalid_options));
  EXPECT_TRUE(mentions(outcome, "standalone"));
  EXPECT_TRUE(mentions(outcome, server().address().to_string()));
  EXPECT_TRUE(mentions(outcome, other.address().to_string()));
}

TEST_P(standalone, seed_among_those_of_a_cluster_is_passed_over) {
  const local::cluster real({.node = {.engine = test_engine()}, .shards = 1});
  settings.seeds.push_back(real.primary(0).address());
  for (int attempt = 0; attempt < 12; ++attempt) {  // Seeds are asked in random order.
    EXPECT_TRUE(connect(settings).topology()->clustered());
  }
}

TEST_P(standalone, seeds_that_are_two_names_of_one_server_are_accepted) {
  settings.seeds.emplace_back("localhost", server().port());
  EXPECT_TRUE(succeeded(connect(settings).set("k", "v")));
}

TEST_P(standalone, seeds_that_are_a_primary_and_its_replica_write_to_the_primary) {
  settings.seeds.insert(settings.seeds.begin(), start_replica().address());
  for (int i = 1; i <= 5; ++i) EXPECT_TRUE(gave(connect(settings).exec(cmd::incr("n")), i));
}

TEST_P(standalone, writes_follow_the_primary_when_it_changes_places_with_its_replica) {
  local::server& replica = start_replica();
  settings.seeds.push_back(replica.address());
  auto db = connect(settings);
  ASSERT_TRUE(gave(db.exec(cmd::incr("n")), 1));
  ASSERT_TRUE(eventually([&] { return replica.call({"GET", "n"}).text == "1"; }));

  replica.call({"REPLICAOF", "NO", "ONE"});
  server().call({"REPLICAOF", "127.0.0.1", std::to_string(replica.port())});
  EXPECT_TRUE(gave(db.exec(cmd::incr("n")), 2)) << "the old primary now answers READONLY";
  EXPECT_EQ(replica.call({"GET", "n"}).text, "2");
}

}  // namespace
}  // namespace slotwise::test
