// Fencing and failover, a situation at a time, in the simulated world.
#include <gtest/gtest.h>

#include "server/control/small_cluster.hpp"

namespace slotwise::test {
namespace {

namespace keys = control::keys;
using server::node_health;

class failover : public testing::Test, public small_cluster {
protected:
  failover() : small_cluster(1) {}
  void TearDown() override {
    if (HasFailure()) std::cout << trace.view();
  }

  /// Cuts one replica off while another confirms writes.
  void leave_behind(host& laggard) {
    cut(primary(), laggard);
    const std::size_t before = confirmed.size();
    run_for(4s);
    ASSERT_GT(confirmed.size(), before);
  }

  void put(const std::string& key, const std::string& value) {
    etcd.commit({{}, {etcd::put(key, value)}});
    etcd_changed();
  }
};

TEST_F(failover, a_killed_primary_is_replaced_within_4_seconds_and_returns_as_a_replica) {
  create(2, 1);
  host& former = primary();
  kill(former);
  EXPECT_LT(time_to_replace(former), 4s);
  EXPECT_EQ(shard().replica(former.id())->health, node_health::failed);
  start(former);
  settle();
  EXPECT_EQ(&replica(), &former);
  EXPECT_EQ(missing(confirmed), 0U);
}

TEST_F(failover, other_shards_go_on_while_a_replica_or_the_controller_dies) {
  create(2, 1, 1);
  kill(replica());
  if (controller() != nullptr && controller() != &primary()) kill(*controller());
  EXPECT_EQ(longest_gap(8s), 0ms);
}

TEST_F(failover, a_primary_that_restarts_at_once_and_loads_slowly_is_not_waited_for) {
  create(1, 2);
  host& former = primary();
  kill(former);
  former.load_time = 30s;
  start(former);
  EXPECT_LT(time_to_replace(former), 4s);
}

TEST_F(failover, a_zone_is_lost_with_the_controller_and_the_leader_of_etcd) {
  create(3, 2);
  const std::string zone = controller()->info.zone;
  for (host& h : hosts) {
    if (h.info.zone == zone) kill(h);
  }
  set_etcd_up(false);
  run_for(2s);
  set_etcd_up(true);
  const auto all_served = [&] { return owner(0) && owner(3) && owner(7); };
  EXPECT_TRUE(run_until(all_served, 5500ms));
  EXPECT_EQ(missing(confirmed), 0U);
}

TEST_F(failover, the_most_advanced_replica_is_promoted) {
  for (const std::size_t laggard : {0U, 1U}) {
    if (laggard == 0) create(1, 2);
    host& former = primary();
    host& best = replica(0, 1 - laggard);
    leave_behind(replica(0, laggard));
    kill(former);
    time_to_replace(former);
    EXPECT_EQ(owner(0), &best);
    heal();
    settle();
  }
  EXPECT_EQ(missing(confirmed), 0U);
}

TEST_F(failover, a_replica_that_is_a_moment_late_to_return_to_etcd_is_waited_for) {
  create(1, 2);
  host& former = primary();
  host& best = replica(0, 1);
  leave_behind(replica(0, 0));
  set_etcd_up(false);
  kill(former);
  run_for(5s);
  best.cut_from_etcd = true;
  etcd.revoke_all();
  set_etcd_up(true);
  after(2s, [&] { best.cut_from_etcd = false; });
  time_to_replace(former);
  EXPECT_EQ(owner(0), &best);
}

// In the next few, the world itself fails the test if two nodes can acknowledge at once.

TEST_F(failover, a_lease_that_ends_early_is_covered_by_the_promise) {
  create(1, 1);
  host& former = primary();
  isolate(former);
  end_lease(former);
  EXPECT_LT(time_to_replace(former), 4s);
}

TEST_F(failover, a_successor_that_had_not_been_promising_waits_out_the_lease) {
  create(1, 1);
  host& former = primary();
  cut(former, replica());
  EXPECT_EQ(longest_gap(6s), 0ms);
  former.cut_from_etcd = true;
  end_lease(former);
  const milliseconds taken = time_to_replace(former);
  EXPECT_GT(taken, 2800ms);
  EXPECT_LT(taken, 4s);
}

TEST_F(failover, a_primary_that_could_not_withdraw_its_pledge_does_not_count_on_its_lease) {
  create(1, 1);
  host& former = primary();
  cut(former, replica());
  run_for(800ms);
  former.cut_from_etcd = true;
  end_lease(former);
  EXPECT_LT(time_to_replace(former), 3s);
}

TEST_F(failover, a_controller_that_keeps_losing_its_watch_still_ends_its_waits) {
  create(2, 1);
  const std::size_t sample = controller() == &primary(0) ? 7 : 0;
  host& former = primary(sample);
  cut(former, replica(sample));
  run_for(3s);
  kill(former);
  for (int second = 0; second < 8; ++second) {
    controller()->running->member.on_watch_lost();
    run_for(1s);
  }
  EXPECT_NE(owner(sample), nullptr);
}

TEST_F(failover, a_new_lease_counts_for_nothing_until_the_role_has_been_read_again) {
  create(1, 1);
  host& former = primary();
  cut(former, replica());
  run_for(3s);
  former.running->watch_is_dead = former.loads_fail = true;
  end_lease(former);
  EXPECT_LT(time_to_replace(former), 4s);
  EXPECT_TRUE(former.running->member.holds_lease(former.running->now()));
}

TEST_F(failover, a_thawed_primary_acknowledges_nothing) {
  create(1, 1);
  host& former = primary();
  former.running->frozen = true;
  EXPECT_LT(time_to_replace(former), 4s);
  heal();
  settle();
  EXPECT_EQ(&replica(), &former);
}

TEST_F(failover, a_replica_that_the_primary_never_heard_of_is_not_promoted) {
  create(2, 1);
  // It comes from the other shard, with a position of its own.
  host& stranger = replica(7);
  carry_out({.kind = request_kind::remove_node, .node = stranger.id()});
  host& former = primary();
  host& known = replica();
  former.cut_from_etcd = true;
  const auto added =
      carry_out({.kind = request_kind::add_node, .shard = shard_id(), .node = stranger.id()});
  ASSERT_EQ(added.state, request_state::done);
  known.cut_from_etcd = true;
  EXPECT_EQ(longest_gap(45s), 0ms);
  EXPECT_EQ(shard().primary, former.id());
  EXPECT_TRUE(shard().replica(stranger.id())->came_with);
}

TEST_F(failover, healthy_shards_serve_without_etcd_and_its_return_causes_no_failover) {
  create(3, 2);
  const auto before = shard().in_term;
  set_etcd_up(false);
  EXPECT_EQ(longest_gap(10s), 0ms);
  etcd.revoke_all();
  etcd.compact();
  // The primaries are the last to find their way back.
  for (const std::size_t sample : {0U, 3U, 7U}) primary(sample).cut_from_etcd = true;
  set_etcd_up(true);
  after(8s, [&] { heal(); });
  EXPECT_EQ(longest_gap(12s), 0ms);
  EXPECT_FALSE(logged("failing over"));
  EXPECT_EQ(shard().in_term, before);
}

TEST_F(failover, it_is_called_off_if_the_primary_returns_in_time) {
  create(1, 1, 1);
  host& former = primary();
  const auto before = shard().in_term;
  cut(former, replica());
  run_for(2s);
  former.cut_from_etcd = true;
  end_lease(former);
  ASSERT_TRUE(run_until([&] { return shard().failover != 0; }, 1s));
  heal();
  settle();
  EXPECT_TRUE(logged("called off"));
  EXPECT_EQ(shard().in_term, before);
}

TEST_F(failover, a_shard_without_replicas_serves_without_etcd_and_goes_on_after_a_crash) {
  create(2, 0);
  set_etcd_up(false);
  EXPECT_EQ(longest_gap(10s), 0ms);
  set_etcd_up(true);
  writing = false;
  run_for(200ms);
  kill(primary());
  start(primary());
  settle(6s);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(failover, a_primary_that_returns_empty_never_wipes_its_replica) {
  for (const bool keep_id : {true, false}) {
    if (keep_id) create(1, 1);
    run_for(2s);
    host& former = primary();
    host& survivor = replica();
    stop(survivor);
    run_for(100ms);
    wipe(former, keep_id);
    start(former);
    run_for(90s);
    EXPECT_EQ(owner(0), nullptr);
    EXPECT_TRUE(logged("the failover is waiting for nodes that may have the best copy"));
    start(survivor);
    run_for(5s);
    settle();
    EXPECT_EQ(owner(0), &survivor);
    EXPECT_EQ(shard().replicas.at(0).id, former.id());
    EXPECT_EQ(missing(confirmed), 0U);
  }
}

TEST_F(failover, after_a_crash_of_all_the_first_copy_to_return_waits_for_the_others) {
  create(1, 2);
  host& best = primary();
  leave_behind(replica());
  writing = false;
  run_for(200ms);
  for (host& h : hosts) kill(h);
  start(replica());
  run_for(20s);
  EXPECT_EQ(owner(0), nullptr);
  heal();
  settle();
  EXPECT_EQ(owner(0), &best);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(failover, a_cluster_that_was_stopped_cleanly_starts_with_all_its_writes) {
  create(2, 2);
  run_for(2s);
  for (host& h : hosts) stop(h);
  run_for(control::member::stop_limit + 200ms);
  for (const host& h : hosts) EXPECT_FALSE(h.running);
  heal();
  settle(8s);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(failover, a_primary_that_is_stopped_hands_over_at_once) {
  create(1, 2);
  host& former = primary();
  stop(former);
  EXPECT_LT(longest_gap(1700ms), 100ms);
  EXPECT_FALSE(former.running);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(failover, a_primary_that_has_handed_over_stays_to_tell_clients_where_to_go) {
  create(2, 1);
  host& first = *owner(0);
  host& second = *owner(sample_count - 1);
  ASSERT_NE(&first, &second);
  stop(first);
  run_for(300ms);
  EXPECT_FALSE(state().live().contains(first.id()));

  stop(second);
  run_for(1100ms);
  ASSERT_TRUE(first.running);
  EXPECT_EQ(first.running->description, state().describe());
}

TEST_F(failover, a_replica_that_is_stopped_goes_at_once) {
  create(1, 1);
  host& leaving = host_of(shard().replicas.front().id);
  stop(leaving);
  run_for(200ms);
  EXPECT_FALSE(leaving.running);
}

TEST_F(failover, a_failed_store_gives_up_leading_and_a_spare_takes_its_place) {
  create(1, 1, 1);
  host& former = primary();
  former.running->service.fail();
  EXPECT_LT(time_to_replace(former), 500ms);
  run_for(1s);
  settle();
  EXPECT_EQ(shard().replica(former.id()), nullptr);
  EXPECT_EQ(shard().replicas.size(), 1U);
}

TEST_F(failover, a_second_process_with_the_same_id_waits_and_takes_nothing_over) {
  create(1, 1);
  host& first = primary();
  host& twin = add_host("az-a", first.id());
  start(twin);
  EXPECT_EQ(longest_gap(10s), 0ms);
  EXPECT_TRUE(logged("another process holds the id"));
  EXPECT_EQ(state().info(first.id()), first.info);

  // Now it gets the id, while the first is still serving on its replica's promises.
  first.cut_from_etcd = true;
  time_to_replace(first);
  EXPECT_NE(owner(0), &twin);
  EXPECT_EQ(missing(confirmed), 0U);
}

TEST_F(failover, a_long_dead_replica_gives_way_to_a_spare_and_returns_as_one) {
  create(1, 1, 1);
  host& dead = replica();
  kill(dead);
  run_for(50s);
  EXPECT_EQ(shard().replica(dead.id())->health, node_health::failed);
  run_for(20s);
  settle();
  EXPECT_NE(&replica(), &dead);
  start(dead);
  run_for(1s);
  EXPECT_EQ(usable_spares(state()), std::vector{dead.info});
}

TEST_F(failover, keys_that_cannot_be_read_disturb_nothing_and_are_left_alone) {
  create(2, 1, 1);
  const std::vector<std::string> spoiled{keys::of(keys::shards, shard_id()),
                                         keys::of(keys::settings),
                                         keys::of(keys::reports, primary(7).id()),
                                         keys::of(keys::requests, "\x1b[2J"),
                                         keys::of(keys::shards, server::derived_id("new")),
                                         "state/other"};
  const auto before = hosts.front().running->description.shards;
  for (const std::string& key : spoiled) {
    put(key, key.size() % 2 == 0 ? R"({"version":2})" : "\xff{");
  }
  etcd.compact();
  EXPECT_EQ(longest_gap(8s), 0ms);
  EXPECT_TRUE(logged("cannot read the key state/settings"));
  EXPECT_FALSE(logged("failing over"));
  EXPECT_FALSE(logged("\x1b"));
  EXPECT_EQ(hosts.front().running->description.shards, before);
  EXPECT_FALSE(control::decode<control::shard_record>(etcd.find(spoiled[0])->value));
}

TEST_F(failover, a_cluster_at_rest_writes_nothing_to_etcd) {
  create(2, 2, 1);
  const etcd::revision before = etcd.revision();
  run_for(20s);
  EXPECT_EQ(etcd.revision(), before);
}

}  // namespace
}  // namespace slotwise::test
