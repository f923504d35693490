// Services that copy each other within one process, under orders that no director would time so.
#include <slotwise/local/wait.hpp>

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <future>
#include <thread>

#include "server/replication/embedded_shard.hpp"
#include "server/replication/fields.hpp"
#include "server/replication/messages.hpp"

namespace slotwise::test {
namespace {

using namespace replication;
using namespace std::chrono_literals;
using local::eventually;
using storage::outcome;

template <class Message>
void say(const disk::unique_fd& socket, Message message, bool damaged = false) {
  std::string bytes;
  append_frame(bytes, Message::kind, encoded(std::move(message)));
  if (damaged) bytes.back() ^= 1;
  ASSERT_EQ(::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
}

TEST_F(a_shard, a_full_sync_under_writes_replaces_all_that_the_follower_had) {
  lead(b, 1, {});
  fill(b, "stale", 20);
  fill(a, "key", 300, 20'000);
  {
    const auto writes = churn(a);
    follow(b, 1, a);
    ASSERT_TRUE(eventually([&] { return b.status().in_sync; }));
  }
  EXPECT_TRUE(becomes_copy_of(b, a));
  EXPECT_EQ(b.counts().full_taken, 1);
  EXPECT_TRUE(b.service().gate().serves_replica_reads());
  EXPECT_EQ(b.set("key", "value"), outcome::read_only);

  a.flush_all();
  fill(a, "later", 5);
  EXPECT_TRUE(becomes_copy_of(b, a));
}

TEST_F(a_shard, a_full_sync_leaves_out_a_damaged_record_and_both_ends_say_so) {
  const std::string value(2000, 'd');
  ASSERT_EQ(a.set("damaged", value), outcome::done);
  fill(a, "key", 20);
  a.restart_with_damage_in(value);
  a.obey();
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  EXPECT_EQ(b.contents().size(), 20);
  EXPECT_TRUE(a.logged("a full sync left out 1 unreadable record"));
  EXPECT_TRUE(b.logged("lacks 1 record(s) that its source could not read"));
}

TEST_F(a_shard, a_follower_that_is_given_to_another_shard_serves_no_reads_from_its_old_copy) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  b.orders.shard = "another";
  b.orders.source = {.id = {"away"}, .endpoint = {"away", 1}};
  b.obey();
  EXPECT_FALSE(b.service().gate().serves_replica_reads());
}

TEST_F(a_shard, a_break_is_bridged_only_while_the_backlog_lasts) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  for (const std::size_t bytes : {100, 100'000}) {
    b.cut_off();
    fill(a, "key", 20, bytes);
    b.cut_off(false);
    EXPECT_TRUE(becomes_copy_of(b, a));
    EXPECT_EQ(b.counts().partial_taken, 1);
  }
  EXPECT_EQ(b.counts().full_taken, 2);
  EXPECT_TRUE(a.logged("the backlog no longer has what it lacks"));
}

TEST_F(a_shard, changes_larger_than_the_backlog_and_the_window_need_no_full_sync) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  fill(a, "huge", 1, 10'000'000);
  fill(a, "small", 10);
  EXPECT_TRUE(becomes_copy_of(b, a));
  EXPECT_EQ(b.counts().full_taken, 1);
  EXPECT_TRUE(eventually([&] { return a.service().details().backlog_bytes <= 1U << 20U; }));
}

TEST_F(a_shard, a_planned_failover_needs_no_full_sync_even_for_a_follower_that_lagged) {
  embedded_node c("c", {.workers = 1});
  follow(b, 1, a);
  follow(c, 1, a);
  ASSERT_TRUE(catches_up(b, a) && catches_up(c, a));
  hold(c);
  fill(a, "key", 50);
  a.orders.writes_paused = true;
  a.obey();
  EXPECT_EQ(a.set("key", "late"), outcome::read_only);
  ASSERT_TRUE(eventually([&] { return a.status().followers[0].offset == a.status().at.offset; }));

  lead(b, 2, {{"a"}, {"c"}});
  fill(b, "new", 10);
  for (embedded_node* each : {&a, &c}) {
    follow(*each, 2, b);
    EXPECT_TRUE(becomes_copy_of(*each, b));
  }
  EXPECT_EQ(b.counts().full_served, 0);
}

TEST_F(a_shard, a_deposed_leader_with_writes_of_its_own_syncs_afresh) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  lead(b, 2, {{"a"}});
  fill(a, "lost", 3);
  fill(b, "kept", 30);
  follow(a, 2, b);
  EXPECT_TRUE(becomes_copy_of(a, b));
  EXPECT_EQ(b.counts().partial_refused, 1);
}

TEST_F(a_shard, a_clean_restart_of_either_end_is_followed_by_a_partial_sync) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  b.stop();
  fill(a, "first", 20);
  b.options.workers = 4;
  b.start();
  EXPECT_EQ(b.status().copy, copy_state::exact);
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));

  fill(a, "second", 20);
  a.stop();
  a.start();
  lead(a, 2, {{"b"}});
  follow(b, 2, a);
  EXPECT_TRUE(becomes_copy_of(b, a));
  EXPECT_EQ(b.counts().full_taken, 0);
}

TEST_F(a_shard, a_crashed_leader_knows_its_term_and_can_borrow_the_better_copy) {
  follow(b, 1, a);
  fill(a, "key", 20);
  ASSERT_TRUE(catches_up(b, a));
  a.stop(false);
  a.start();
  EXPECT_EQ(a.status().copy, copy_state::ragged);
  EXPECT_EQ(a.status().at.in_term, term{1});
  EXPECT_LE(a.status().at, b.status().at);

  b.orders = {.serial = b.orders.serial, .what = duty::lend, .peers = {{"a"}}};
  b.obey();
  std::promise<peer_standing> answer;
  a.service().ask(b.self(), [&](peer_standing said) { answer.set_value(std::move(said)); });
  const peer_standing said = answer.get_future().get();
  EXPECT_EQ(said.what, duty::lend);
  follow(a, 0, b);
  ASSERT_TRUE(eventually([&] { return a.status().in_sync; }));
  EXPECT_EQ(a.status().at, said.at);

  lead(a, 2, {{"b"}});
  follow(b, 2, a);
  EXPECT_TRUE(becomes_copy_of(b, a));
  EXPECT_EQ(b.counts().partial_taken, 1);
}

TEST_F(a_shard, writes_that_were_in_no_stream_rule_out_a_partial_sync) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  lead(a, 1, {});
  fill(a, "unfed", 5);
  EXPECT_EQ(a.service().details().backlog_bytes, 0);
  EXPECT_GT(a.status().at, b.status().at);
  lead(a, 1, {{"b"}});
  EXPECT_TRUE(becomes_copy_of(b, a));

  b.stop();
  b.options.directed = false;
  b.start();
  fill(b, "lone", 5);
  b.stop();
  b.options.directed = true;
  b.start();
  EXPECT_EQ(b.status().copy, copy_state::ragged);
}

TEST_F(a_shard, a_leader_refuses_strangers_other_terms_and_damaged_frames) {
  embedded_node stranger("x");
  follow(stranger, 1, a);
  follow(b, 2, a);
  say(a.accept(), follow_request{.id = {"b"}, .in_term = term{1}}, true);
  EXPECT_TRUE(stranger.logged("does not know the follower"));
  EXPECT_TRUE(b.logged("it leads in term 1, not 2"));
  EXPECT_TRUE(a.logged("checksum is wrong"));
  EXPECT_EQ(a.counts().full_served, 0);
}

TEST_F(a_shard, promises_go_on_while_the_disk_is_stuck_and_end_with_hold) {
  a.orders.promise = b.orders.promise = 3s;
  a.obey();
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  b.stall();
  fill(a, "key", 9, 1'000'000);
  const time_point stuck_at = time_point::clock::now();
  EXPECT_TRUE(eventually([&] { return a.status().followers[0].promise_asked_at > stuck_at; }));
  EXPECT_EQ(a.service().followers_at(a.service().written()), 0);
  b.stall(false);

  hold(b);
  const time_point last = b.status().promised_at;
  ASSERT_TRUE(eventually([&] { return !a.status().followers[0].connected; }));
  EXPECT_LE(a.status().followers[0].promise_asked_at, last);
  EXPECT_EQ(b.status().promised_at, last);
}

TEST_F(a_shard, a_follower_that_reads_nothing_is_left_behind) {
  const disk::unique_fd frozen = a.accept();
  say(frozen, follow_request{.id = {"b"}, .in_term = term{1}});
  ASSERT_TRUE(eventually([&] { return a.status().followers[0].connected; }));
  fill(a, "key", 40, 100'000);
  EXPECT_TRUE(a.logged("the link stalled until the backlog no longer had what it needed"));
}

TEST_F(a_shard, a_wait_ends_when_a_follower_has_applied_or_the_leader_steps_down) {
  b.options.syncs_always = true;
  follow(b, 1, a);
  fill(a, "key", 1);
  const position place = a.service().written();
  std::atomic<bool> one = false;
  std::atomic<bool> two = false;
  a.service().await_followers(place, 1, [&] { one = true; });
  a.service().await_followers(place, 2, [&] { two = true; });
  EXPECT_TRUE(eventually([&] { return one.load(); }));
  EXPECT_EQ(b.contents().size(), 1);
  EXPECT_FALSE(two);
  hold(a);
  EXPECT_TRUE(two);
  EXPECT_EQ(a.service().followers_at(place), 0);
}

TEST_F(a_shard, a_follower_deletes_expired_keys_only_when_its_leader_has_passed_their_time) {
  follow(b, 1, a);
  ASSERT_TRUE(catches_up(b, a));
  a.orders.writes_paused = true;
  const storage::unix_ms soon = std::chrono::system_clock::now().time_since_epoch() / 1ms + 2000;
  ASSERT_EQ(a.set("key", "value", soon), outcome::done);
  a.obey();
  ASSERT_TRUE(catches_up(b, a));
  std::this_thread::sleep_until(std::chrono::system_clock::time_point(1ms * (soon + 300)));
  EXPECT_EQ(b.contents().size(), 1);
  lead(a, 1, {{"b"}});
  EXPECT_TRUE(eventually([&] { return b.contents().empty(); }));
}

TEST_F(a_shard, a_successor_with_a_slow_clock_revives_no_key_that_has_expired) {
  embedded_node slow("c", {.clock_lag_ms = 50'000});
  const storage::unix_ms now = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  follow(slow, 1, a);
  ASSERT_TRUE(catches_up(slow, a));
  ASSERT_EQ(a.set("gone", "value", now - 10'000), outcome::done);
  ASSERT_EQ(a.set("alive", "value", now + 600'000), outcome::done);
  ASSERT_TRUE(catches_up(slow, a));
  // The leader's time comes now and then, and not with each write.
  ASSERT_TRUE(eventually([&] { return slow.expiry_floor() > now - 10'000; }));
  lead(slow, 2, {{"a"}});
  EXPECT_FALSE(slow.sees("gone"));
  EXPECT_TRUE(slow.sees("alive"));
}

TEST_F(a_shard, a_full_follower_says_so_and_no_longer_claims_an_exact_copy) {
  embedded_node small("c", {.workers = 1, .capacity_bytes = 16U << 20U});
  follow(small, 1, a);
  ASSERT_TRUE(catches_up(small, a));
  fill(a, "key", 16, 1'000'000);
  EXPECT_TRUE(small.logged("its store is full"));
  EXPECT_TRUE(eventually([&] { return !small.status().in_sync; }));
  EXPECT_NE(small.status().copy, copy_state::exact);
}

}  // namespace
}  // namespace slotwise::test
