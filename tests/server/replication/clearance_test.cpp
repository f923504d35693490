// What a node does with a command in each state of its role, its gate and its fence.
#include "server/net/clearance.hpp"

#include <gmock/gmock.h>

namespace slotwise::server {
namespace {

using namespace std::chrono_literals;
using ::testing::StartsWith;

constexpr hash_slot ours{5};
constexpr hash_slot theirs{9000};

settings with_etcd() {
  settings config;
  config.meta.endpoints = {"http://127.0.0.1:1"};  // Nothing dials it: no driver runs.
  config.node_id = std::string(40, 'a');
  return config;
}

class cleared : public ::testing::Test {
protected:
  static node_description member(char name, node_role role) {
    return {{.id = {std::string(40, name)}, .endpoint = {std::string(1, name), 1}}, role};
  }

  /// Our shard has the lower slots, and this node is `a`.
  void publish(char primary, char replica) {
    node.cluster.publish({.shards = {{.slots = {{hash_slot{0}, hash_slot{8191}}},
                                      .nodes = {member(primary, node_role::primary),
                                                member(replica, node_role::replica)}},
                                     {.slots = {{hash_slot{8192}, hash_slot{16383}}},
                                      .nodes = {member('f', node_role::primary)}}}});
  }

  void lead() {
    publish('a', 'b');
    gate.set({.leading = true});
    node.fence.open_until(now + 1h);
    role.observe(now, true);
  }

  /// `run`, `hold`, or the error.
  std::string fate(std::string_view name, std::optional<hash_slot> slot, bool readonly = false) {
    const request asked{.what = commands::command_named(name),
                        .readonly = readonly,
                        .slot = slot.value_or(hash_slot{})};
    role.observe(now, true);
    const ruling ruled = slot ? role.rule(asked, now) : role.rule_keyless(asked, now);
    if (ruled.what == ruling::kind::run) return "run";
    EXPECT_FALSE(slot && role.clear(*slot, now));
    return ruled.what == ruling::kind::hold ? "hold" : ruled.error;
  }

  node_state node{with_etcd()};
  // The service, which has not been started, leaves it alone.
  replication::gate& gate = const_cast<replication::gate&>(node.replication.gate());
  clearance role{node};
  clearance::time_point now{1000h};
};

TEST_F(cleared, nothing_is_until_the_node_is_in_a_shard) {
  EXPECT_EQ(fate("get", ours), no_view_error);
  EXPECT_EQ(fate("dbsize", {}), no_view_error);
  node.cluster.publish({});
  EXPECT_THAT(fate("get", ours), StartsWith("CLUSTERDOWN The cluster has no shards"));
  publish('b', 'c');
  EXPECT_EQ(fate("get", ours, true), "MOVED 5 b:1");
  EXPECT_THAT(fate("flushall", {}), StartsWith("READONLY"));
}

TEST_F(cleared, past_the_fence_only_a_readonly_read_is) {
  lead();
  node.fence.open_until(now + 1ms);
  EXPECT_TRUE(role.clear(ours, now));
  now += 1ms;
  EXPECT_EQ(fate("set", ours), "hold");
  now += 1s;
  for (const std::string& error : {fate("set", ours), fate("set", ours, true), fate("get", ours),
                                   fate("flushall", {}), fate("scan", {})}) {
    EXPECT_THAT(error, StartsWith("CLUSTERDOWN This primary may have been replaced"));
  }
  EXPECT_EQ(fate("get", ours, true), "run");
  EXPECT_EQ(fate("set", theirs), "MOVED 9000 f:1");
  node.fence.open_until(now + 1s);
  EXPECT_EQ(fate("set", ours), "run");
}

TEST_F(cleared, a_paused_write_waits_and_then_goes_to_the_successor) {
  lead();
  gate.set({.leading = true, .writes_paused = true});
  now += 10s;
  EXPECT_EQ(fate("set", ours), "hold");
  EXPECT_EQ(fate("flushall", {}), "hold");
  EXPECT_EQ(fate("get", ours), "run");
  publish('b', 'a');
  gate.set({.replica_reads = true});
  EXPECT_EQ(fate("set", ours), "hold");
  now += 100ms;
  EXPECT_EQ(fate("set", ours), "MOVED 5 b:1");
  EXPECT_EQ(fate("get", ours, true), "run");
  EXPECT_EQ(fate("get", theirs, true), "MOVED 9000 f:1");
}

TEST_F(cleared, a_paused_slot_holds_reads_too_and_no_other_slot) {
  lead();
  gate.set_paused(ours, true);
  gate.set({.leading = true, .slots_paused = true});
  EXPECT_EQ(fate("get", ours, true), "hold");
  EXPECT_EQ(fate("flushall", {}), "hold");
  EXPECT_EQ(fate("set", hash_slot{6}), "run");
  EXPECT_EQ(fate("set", theirs), "MOVED 9000 f:1");
}

TEST_F(cleared, a_slot_that_is_arriving_is_not_sent_back_at_once) {
  lead();
  gate.set({.leading = true, .handing_over = true});
  EXPECT_EQ(fate("set", theirs), "hold");
  EXPECT_EQ(fate("set", ours), "run");
  now += 1s;
  EXPECT_EQ(fate("set", theirs), "MOVED 9000 f:1");
}

TEST_F(cleared, a_wait_counts_from_when_the_worker_first_sees_its_cause) {
  publish('a', 'b');
  EXPECT_EQ(fate("set", ours), "hold");
  lead();
  now += 1min;
  node.fence.open_until(now);
  gate.set({.leading = true, .handing_over = true});
  EXPECT_EQ(fate("set", ours), "hold");
  EXPECT_EQ(fate("set", theirs), "hold");
}

TEST_F(cleared, a_new_primary_holds_commands_until_it_leads_but_not_for_ever) {
  publish('b', 'a');
  EXPECT_THAT(fate("get", ours, true), StartsWith("LOADING"));
  publish('a', 'b');
  node.fence.open_until(clearance::time_point::max());
  EXPECT_EQ(fate("set", ours), "hold");
  now += 1s;
  EXPECT_EQ(fate("set", ours), "hold");
  now += 1min;
  EXPECT_THAT(fate("get", ours, true), StartsWith("CLUSTERDOWN This primary does not serve yet"));
}

}  // namespace
}  // namespace slotwise::server
