// Operators' requests, in the simulated world.
#include <gmock/gmock.h>

#include "server/control/small_cluster.hpp"

namespace slotwise::test {
namespace {

using control::request_record;
using testing::HasSubstr;

class requests : public testing::Test, public small_cluster {
protected:
  requests() : small_cluster(2) {}
  void TearDown() override {
    if (HasFailure()) std::cout << trace.view();
  }

  void expect_done(const request_record& wish) {
    const request_record ended = carry_out(wish);
    EXPECT_EQ(ended.state, request_state::done) << ended.note;
  }

  void expect_refused(const request_record& wish, const std::string& cause) {
    const request_record ended = carry_out(wish);
    EXPECT_EQ(ended.state, request_state::failed);
    EXPECT_THAT(ended.note, HasSubstr(cause));
  }

  /// It was a lone node, and has a key.
  host& add_node_with_keys() {
    host& h = add_host("az-a");
    h.disk.data.samples[0] = std::make_shared<write_list>(write_list{precious});
    start(h);
    run_for(300ms);
    return h;
  }

  static constexpr std::uint32_t precious = 1'000'000;
};

TEST_F(requests, a_planned_failover_pauses_briefly_and_loses_nothing) {
  create(1, 2);
  host& successor = replica(0, 1);
  const std::string name =
      request({.kind = request_kind::failover, .shard = shard_id(), .node = successor.id()});
  EXPECT_LT(longest_gap(1s), 60ms);
  EXPECT_EQ(outcome_of(name).state, request_state::done);
  EXPECT_EQ(owner(0), &successor);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(requests, a_planned_failover_that_cannot_catch_up_resumes_and_then_fails) {
  create(1, 1, 1);
  host& former = primary();
  cut(former, replica());
  former.running->service.write(0, precious, former.running->now());
  const std::string name = request({.kind = request_kind::failover, .shard = shard_id()});
  const milliseconds gap = longest_gap(20s);
  EXPECT_GT(gap, 400ms);
  EXPECT_LT(gap, 1700ms);
  EXPECT_EQ(outcome_of(name).state, request_state::failed);
  EXPECT_EQ(owner(0), &former);
  EXPECT_EQ(missing({precious}), 0U);
}

TEST_F(requests, a_swap_whose_outcome_is_unknown_keeps_the_source_paused) {
  for (const bool moves : {true, false}) {
    if (moves) create(2, 1);
    host& source = primary();
    const auto before = shard();
    const std::string id = shard_id();
    // At the moment when the swap is committed, before the source can hear of it.
    on_milestone = [&] {
      const auto& now_is = state().shards().at(id);
      if (now_is.slots != before.slots || now_is.in_term != before.in_term) {
        source.cut_from_etcd = true;
      }
    };
    request(moves ? move_of(0, shard_id(7))
                  : request_record{.kind = request_kind::failover, .shard = id});
    ASSERT_TRUE(run_until([&] { return source.cut_from_etcd; }, 2s));
    on_milestone = nullptr;
    run_for(10s);
    EXPECT_NE(owner(0), &source);
    heal();
    settle();
  }
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(requests, a_cluster_grows_by_a_shard_and_shrinks_again) {
  create(3, 1, 2);
  const request_record growth = plan(request_kind::add_shards, 1, 1);
  expect_done(growth);
  const std::string added = growth.shards.at(0).id;
  expect_done(
      {.kind = request_kind::move,
       .shard = added,
       .slots = {{hash_slot{4000}, hash_slot{6500}}, {hash_slot{14000}, hash_slot{15000}}}});
  for (const std::size_t sample : {2U, 3U, 7U}) EXPECT_EQ(shard_id(sample), added);
  run_for(1s);
  EXPECT_EQ(primary(0).running->service.data().samples[2], nullptr) << "the leftovers are kept";

  expect_done({.kind = request_kind::remove_shard, .shard = added});
  settle();
  for (const auto& [id, each] : state().shards()) {
    EXPECT_NEAR(static_cast<double>(control::size_of(each.slots)), 5461.5, 0.5);
  }
  EXPECT_EQ(missing(acknowledged), 0U);
  run_for(200ms);
  EXPECT_EQ(usable_spares(state()).size(), 2U);
}

TEST_F(requests, moved_keys_outlast_a_restore_of_etcd_from_before_the_move) {
  create(2, 1);
  const etcd::snapshot backup = etcd.read(control::keys::shards);
  const std::string taker = shard_id(7);
  expect_done(move_of(0, taker));
  run_for(1s);
  writing = false;
  run_for(1s);
  const auto moved = primary(7).running->service.data().samples[0];
  ASSERT_NE(moved, nullptr);

  for (host& h : hosts) kill(h);
  for (const auto& key : backup.entries) etcd.commit({{}, {etcd::put(key.key, key.value)}});
  etcd_changed();
  heal();
  settle();
  ASSERT_NE(shard_id(0), taker);
  EXPECT_EQ(primary(7).running->service.data().samples[0], moved);
}

TEST_F(requests, a_replica_that_its_primary_outlived_takes_over_only_by_force) {
  for (const bool forced : {false, true}) {
    small_cluster pair(forced ? 1 : 2);
    pair.create(1, 1);
    host& last = pair.primary();
    host& stale = pair.replica();
    pair.stop(stale);
    pair.run_for(10s);
    pair.stop(last);
    pair.run_for(5s);
    pair.start(stale);
    pair.run_for(90s);
    EXPECT_EQ(pair.owner(0), nullptr);
    if (forced) {
      const auto ended =
          pair.carry_out({.kind = request_kind::remove_node, .node = last.id(), .force = true});
      EXPECT_EQ(ended.state, request_state::done) << ended.note;
    } else {
      pair.start(last);
    }
    pair.settle();
    EXPECT_EQ(pair.owner(0), forced ? &stale : &last);
    EXPECT_EQ(pair.missing(pair.acknowledged) > 0, forced);
  }
}

TEST_F(requests, a_target_whose_watch_has_died_soon_finds_that_it_has_the_slots) {
  create(2, 1, 1);
  host& target = primary(7);
  request(move_of(0, shard_id(7)));
  ASSERT_TRUE(run_until([&] { return !target.running->service.status(now).imports.empty(); }, 1s));
  target.running->watch_is_dead = true;
  EXPECT_LT(longest_gap(4s), 1300ms);
  EXPECT_EQ(owner(0), &target);
}

TEST_F(requests, a_move_that_is_cancelled_leaves_the_slots_where_they_were) {
  create(2, 1);
  const std::string source = shard_id();
  cut(primary(0), primary(7));
  const std::string name = request(move_of(0, shard_id(7)));
  run_for(1s);
  cancel(name);
  heal();
  settle();
  EXPECT_EQ(outcome_of(name).state, request_state::cancelled);
  EXPECT_EQ(shard_id(), source);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(requests, a_move_that_gets_nowhere_is_tried_a_few_times) {
  create(2, 0);
  cut(primary(0), primary(7));
  const std::string name = request(move_of(0, shard_id(7)));
  run_for(140s);
  EXPECT_EQ(outcome_of(name).state, request_state::failed);
  EXPECT_THAT(outcome_of(name).note, HasSubstr("attempt 4 of 4 was aborted: the copy has stalled"));
}

TEST_F(requests, a_removed_primary_hands_over_and_is_not_used_again_until_it_is_added) {
  create(1, 1);
  host& leaving = primary();
  expect_done({.kind = request_kind::remove_node, .node = leaving.id()});
  run_for(2s);
  EXPECT_TRUE(shard().replicas.empty());
  expect_done({.kind = request_kind::add_node, .node = leaving.id()});
  run_for(1s);
  settle();
  EXPECT_EQ(&replica(), &leaving);
  EXPECT_EQ(missing(acknowledged), 0U);
}

TEST_F(requests, a_node_alone_in_its_shard_is_drained_and_once_stopped_is_forgotten) {
  create(2, 0);
  host& leaving = primary();
  expect_done({.kind = request_kind::remove_node, .node = leaving.id()});
  EXPECT_EQ(state().shards().size(), 1U);
  EXPECT_EQ(missing(acknowledged), 0U);
  expect_refused({.kind = request_kind::remove_node, .node = primary().id()}, "no other shard");
  stop(leaving);
  run_for(70s);
  for (const auto& entry : etcd.read().entries) {
    EXPECT_THAT(entry.key, Not(HasSubstr(leaving.id())));
  }
}

TEST_F(requests, a_shard_whose_only_copy_is_gone_is_given_up_only_by_force) {
  create(2, 0, 1);
  const std::string lost = primary().id();
  kill(primary());
  run_for(8s);
  const std::string patient = request({.kind = request_kind::remove_node, .node = lost});
  run_for(5s);
  EXPECT_THAT(outcome_of(patient).note, HasSubstr("--force"));
  EXPECT_EQ(owner(0), nullptr);
  expect_done({.kind = request_kind::remove_node, .node = lost, .force = true});
  settle();
}

TEST_F(requests, a_lone_node_s_keys_are_not_lost_unless_they_are_given_up) {
  create(1, 1);
  kill(replica());
  host& lone = add_node_with_keys();
  run_for(70s);
  EXPECT_TRUE(state().shard_of(lone.id()).empty());
  expect_refused({.kind = request_kind::add_node, .shard = shard_id(), .node = lone.id()},
                 "holds keys");
  expect_refused(
      {.kind = request_kind::add_shards, .shards = plan_shards(state(), {lone.info}, 1, 0)},
      "holds keys");
  EXPECT_NE(lone.running->service.data().samples[0], nullptr);
  expect_done({.kind = request_kind::add_node, .node = lone.id(), .force = true});
  run_for(1s);
  EXPECT_EQ(&replica(), &lone);
}

TEST_F(requests, a_lone_node_becomes_the_primary_of_a_first_shard_with_its_keys) {
  add_spares(1);
  host& lone = add_node_with_keys();
  const std::vector both{hosts[0].info, lone.info};
  expect_refused({.shards = plan_shards(state(), both, 2, 0)}, "holds keys");
  expect_done({.settings{.replicas = 1}, .shards = plan_shards(state(), both, 1, 1)});
  settle();
  EXPECT_EQ(missing({precious}), 0U);
}

TEST_F(requests, a_cluster_may_have_a_longer_lease) {
  add_spares(2);
  run_for(300ms);
  request_record wish = plan(request_kind::create, 1, 1);
  wish.settings.lease = 10s;
  expect_done(wish);
  settle(3s);
  run_for(5s);
  host& former = primary();
  isolate(former);
  const milliseconds taken = time_to_replace(former);
  EXPECT_GT(taken, 9s);
  EXPECT_LT(taken, 12s);
}

TEST_F(requests, those_that_make_no_sense_fail_and_say_why) {
  add_spares(2);
  run_for(300ms);
  const request_record good = plan(request_kind::create, 2, 0);
  const auto spoilt = [&](const auto& spoil) {
    request_record wish = good;
    spoil(wish);
    return wish;
  };
  expect_refused({.kind = request_kind::move}, "no cluster yet");
  expect_refused({}, "names no shard");
  expect_refused(spoilt([](auto& w) { w.settings.lease = 1s; }), "a lease must be");
  expect_refused(spoilt([](auto& w) { w.shards[0].id = "x"; }), "hexadecimal");
  expect_refused(spoilt([](auto& w) { w.shards[0].primary = "x"; }), "not known");
  expect_refused(spoilt([](auto& w) { w.shards[0].primary = w.shards[1].primary; }), "twice");
  expect_refused(spoilt([](auto& w) { w.shards[0].slots = w.shards[1].slots; }), "exactly one");
  expect_done(good);
  expect_refused(good, "already exists");
  expect_refused(move_of(0, "nowhere"), "no shard nowhere");
  expect_refused({.kind = request_kind::failover, .shard = shard_id()}, "no replica");
  expect_refused({.kind = request_kind::failover, .shard = shard_id(), .node = primary(7).id()},
                 "not a replica");
  expect_refused({.kind = request_kind::remove_node, .node = "x"}, "no node x");
}

}  // namespace
}  // namespace slotwise::test
