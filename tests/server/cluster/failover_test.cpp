// Nodes, zones and machines are lost under load, and their shards come back.
#include "history.hpp"

#include <filesystem>

#include "server/commands/every_type.hpp"

namespace slotwise::test {
namespace {

class failover : public etcd_cluster {};

TEST_F(failover, a_killed_primary_is_replaced_unnoticed_by_other_shards_and_returns_as_a_replica) {
  if (!start({.shards = 2, .replicas = 1})) return;
  store_keys(0, 100);
  shard_load load(patient_client(), tags());
  local::server& killed = primary();
  local::server& successor = replica();

  killed.kill();
  record_time("killed_primary", load.of(0).writable_after(now()));
  EXPECT_EQ(&primary(), &successor);
  EXPECT_TRUE(eventually([&] { return successor.info("promotions") == "1"; }));

  killed.restart();
  wait_until_settled();
  EXPECT_EQ(&replica(), &killed);
  EXPECT_EQ(killed.info("role"), "slave");
  expect_keys(0, 100);
  load.writable_after(now());
  EXPECT_THAT(load.of(1).errors(), IsEmpty());
}

TEST_F(failover, a_zone_is_lost_with_the_controller_and_etcds_leader) {
  if (!start({.shards = 3, .harms_etcd = true})) return;
  for (std::size_t shard = 0; shard < 3; ++shard) store_keys(shard, 100);
  const shard_load load(default_client(), tags());
  const std::string zone = controller().zone();
  std::set<std::string> zones_of_primaries;
  for (std::size_t shard = 0; shard < 3; ++shard) zones_of_primaries.insert(primary(shard).zone());
  ASSERT_EQ(zones_of_primaries.size(), 3U);

  meta->member(meta->leader()).kill();
  for (const auto& each : nodes) {
    if (each->zone() == zone) each->kill();
  }
  record_time("lost_zone", load.writable_after(now()));
  wait_until_settled();
  for (std::size_t shard = 0; shard < 3; ++shard) expect_keys(shard, 100);
}

class two_machines_and_a_voter : public etcd_cluster,
                                 public ::testing::WithParamInterface<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(failover, two_machines_and_a_voter, ::testing::Values(0, 1, 2));

TEST_P(two_machines_and_a_voter, outlast_the_loss_of_any_one) {
  if (!start({.shards = 2, .replicas = 1, .zones = 2, .apart = true})) return;
  for (const std::size_t shard : {0, 1}) store_keys(shard, 100);
  const std::size_t lost = GetParam();
  const std::string listed = etcdctl(meta->member(lost).url(), {"endpoint", "status"});
  const std::string member_id = listed.substr(listed.find(", ") + 2, 16);
  etcdctl(meta->member(meta->leader()).url(),
          {"move-leader", member_id.substr(0, member_id.find(','))});
  const shard_load load(default_client(), tags());

  // As when its power fails: nobody is told.
  local::network::cut(machines[lost],
                      {machines[0], machines[1], machines[2], local::network::hub()});
  const time_point since = now();
  meta->member(lost).kill();
  for (const auto& each : nodes) {
    if (zone_of(*each) == lost) each->kill();
  }
  record_time("lost_machine", load.writable_after(since));
  wait_until_settled();
  load.writable_after(since + state().lease());
  for (const std::size_t shard : {0, 1}) expect_keys(shard, 100);
}

TEST_F(failover, loses_no_write_that_wait_confirmed_though_one_replica_lacks_them) {
  if (!start({.apart = true})) return;
  local::server& killed = primary();
  local::server& behind = replica(0, 0);
  local::server& ahead = replica(0, 1);
  local::network::cut(machines[zone_of(behind)], {machines[zone_of(killed)]});
  node_load writes(killed.address(), tags()[0], true);
  ASSERT_TRUE(eventually([&] { return writes.acknowledged().size() >= 100; }));
  ASSERT_LT(std::stoi(behind.info("keys")), 100);

  killed.kill();
  writes.stop();
  // Or the kernel would yet deliver what the dead process had sent. The failover may come first.
  ASSERT_TRUE(eventually(
      [&] { return behind.info("master_link_status") == "down" || &primary() != &killed; }));
  local::network::heal(machines[zone_of(behind)]);
  wait_until_settled();
  EXPECT_EQ(&primary(), &ahead);
  client db = client::connect(patient_client()).value();
  EXPECT_EQ(count_lost(db, writes), 0U);
}

TEST_F(failover, a_primary_that_returns_at_once_with_an_empty_disk_does_not_wipe_its_replica) {
  if (!start({.replicas = 1})) return;
  store_keys(0, 100);
  local::server& emptied = primary();
  local::server& survivor = replica();

  emptied.kill();
  std::filesystem::remove_all(emptied.directory() / "data");
  emptied.restart(small_node({"--meta=" + meta_urls, "--node-id=" + emptied.id()}).flags);
  EXPECT_TRUE(eventually([&] { return &primary() == &survivor; }));
  wait_until_settled();
  expect_keys(0, 100);
  EXPECT_EQ(emptied.call({"DBSIZE"}).integer, 100);
}

TEST_F(failover, a_spare_takes_the_place_of_a_dead_replica) {
  if (!start({.replicas = 1, .spare = true, .replace_after = 3s})) return;
  store_keys(0, 100);
  local::server& spare = *nodes.front();
  const shard_load load(patient_client(), tags());

  replica().kill();
  const time_point since = now();
  ASSERT_TRUE(eventually([&] { return record(0).replica(spare.id()) != nullptr; }, 2min));
  wait_until_settled();
  record_time("spare_in_sync", now() - since);
  EXPECT_EQ(record(0).replicas.size(), 1U);
  EXPECT_GE(spare.call({"DBSIZE"}).integer, 100);
  EXPECT_THAT(load.of(0).errors(), IsEmpty());
}

enum class victim : std::uint8_t { source, target, controller };

class a_slot_move : public etcd_cluster, public ::testing::WithParamInterface<victim> {};
INSTANTIATE_TEST_SUITE_P(failover, a_slot_move,
                         ::testing::Values(victim::source, victim::target, victim::controller));

TEST_P(a_slot_move, ends_with_one_owner_and_every_key_though_a_node_is_killed) {
  if (!start({.shards = 2, .replicas = 1, .spare = true})) return;
  constexpr std::size_t count = 1500;
  constexpr std::size_t bytes = 1000;
  every_type paged(tags()[0], 1);
  const std::vector<command_words> writes = paged.write_until_paged();
  ASSERT_TRUE(eventually([&] {
    raw_client link(primary(0).address());
    link.call({"FLUSHALL"});
    link.pipeline(writes);
    return paged.difference(link).empty();
  }));
  store_keys(0, count, bytes);
  const hash_slot slot = slot_of(tags()[0]);
  const shard_load load(default_client(), {tags()[0]});
  const std::array victims = {&primary(0), &primary(1), &controller()};

  const std::string name = submit({.kind = control::request_kind::move,
                                   .shard = shard_ids[1],
                                   .slots = {{slot, slot}},
                                   .bytes_per_second = count * bytes / 2});
  const auto held_by = [&](local::server& each) { return std::stoul(each.info("keys")); };
  ASSERT_TRUE(eventually([&] { return held_by(*victims[1]) > 0; }));
  victims.at(static_cast<std::size_t>(GetParam()))->kill();

  const control::request_record ended = wait_for_end(name);
  EXPECT_EQ(ended.state, control::request_state::done) << ended.note;
  wait_until_settled();
  load.writable_after(now());
  expect_keys(0, count, bytes);
  std::string difference;
  EXPECT_TRUE(eventually([&] {
    raw_client link(primary(1).address());
    difference = paged.difference(link);
    return difference.empty();
  })) << difference;
  for (const auto& each : nodes) {
    if (!each->awake() || each.get() == &primary(1)) continue;
    EXPECT_EQ(each->try_call({"SET", tags()[0], ""}).text,
              "MOVED " + std::to_string(to_index(slot)) + ' ' + primary(1).address().to_string());
  }
  EXPECT_TRUE(eventually([&] { return held_by(primary(0)) == 0; }));
}

}  // namespace
}  // namespace slotwise::test
