// Making a connection: seeds that fail or hang, servers that lack things, and dialling again.
#include "support/on_cluster.hpp"
#include "support/repeating.hpp"

#include <latch>
#include <mutex>

namespace slotwise::test {
namespace {

using addresses = std::vector<std::string>;
using clock = std::chrono::steady_clock;
using connecting = both_clients<on_server>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(connecting);

TEST_P(connecting, to_nothing_names_the_seed_and_the_cause) {
  server().kill();
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(failed(outcome, errc::unavailable, delivery::not_sent));
  EXPECT_TRUE(mentions(outcome, server().address().to_string()));
  EXPECT_TRUE(mentions(outcome, "refused"));
}

TEST_P(connecting, to_a_name_that_does_not_resolve_says_so) {
  settings.seeds = {{"db.test", server().port()}};
  settings.resolver = [](const std::string&) -> result<addresses> {
    return error(errc::unavailable, "no such name");
  };
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(mentions(outcome, "db.test"));
  EXPECT_TRUE(mentions(outcome, "no such name"));
}

TEST_P(connecting, lazily_lets_a_service_start_before_its_server) {
  server().kill();
  settings.lazy_connect = true;
  auto db = connect(settings);
  const auto early = db.exec(cmd::get("k").timeout(100ms));
  EXPECT_TRUE(mentions(early, "refused"));
  EXPECT_EQ(early.error().delivery(), delivery::not_sent);
  server().restart();
  EXPECT_TRUE(eventually([&] { return db.set("k", "v").has_value(); }));
}

TEST_P(connecting, gives_up_on_a_greeting_or_a_tls_handshake_that_hangs) {
  server().freeze();
  settings.connect_timeout = 200ms;
  for (const bool tls : {false, true}) {
    settings.tls.enabled = tls;
    const auto outcome = try_connect(settings);
    EXPECT_TRUE(mentions(outcome, server().address().to_string()));
    EXPECT_TRUE(mentions(outcome, "200 ms"));
  }
}

TEST_P(connecting, gives_up_on_a_resolver_that_hangs_and_keeps_deadlines_meanwhile) {
  const auto released = std::make_shared<std::latch>(1);
  settings.seeds = {{"db.test", server().port()}};
  settings.resolver = [released](const std::string&) {
    released->wait();
    return addresses{"127.0.0.1"};
  };
  settings.lazy_connect = true;
  EXPECT_FALSE(connect(settings).exec(cmd::get("k").timeout(50ms)));
  settings.lazy_connect = false;
  settings.connect_timeout = 200ms;
  EXPECT_TRUE(mentions(try_connect(settings), "db.test"));
  released->count_down();
}

TEST_P(connecting, tries_the_other_addresses_of_a_name) {
  settings.seeds = {{"db.test", server().port()}};
  settings.resolver = [](const std::string&) { return addresses{"127.0.0.2", "127.0.0.1"}; };
  EXPECT_TRUE(succeeded(connect(settings).set("k", "v")));
}

TEST_P(connecting, speaks_resp2_to_a_server_without_hello) {
  SLOTWISE_SKIP_ON_OUR_SERVER("rename-command");
  const local::server old(
      {.engine = test_engine(), .password = "pw", .config = {"rename-command HELLO \"\""}});
  settings.seeds = {old.address()};
  settings.auth = credentials("", "pw");
  EXPECT_TRUE(mentions(connect(settings).call("CLIENT", "INFO")->text(), "resp=2"));
}

TEST_P(connecting, does_without_the_commands_that_an_acl_denies) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  server().call({"ACL", "SETUSER", "app", "on", ">pw", "~*", "+@read", "+@write"});
  settings.auth = credentials("app", "pw");
  settings.name = "denied";
  EXPECT_TRUE(succeeded(connect(settings).set("k", "v")));
}

TEST_P(connecting, again_restores_protocol_user_name_and_database) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  server().call({"ACL", "SETUSER", "app", "on", ">pw", "~*", "+@all"});
  settings.auth = credentials("app", "pw");
  settings.name = "restored";
  settings.database = 5;
  auto db = connect(settings);
  const auto first_id = db.call("CLIENT", "ID")->integer();
  server().call({"CLIENT", "KILL", "USER", "app"});
  const std::string line = db.exec(cmd::call("CLIENT", "INFO").idempotent())->text();
  EXPECT_NE(db.call("CLIENT", "ID")->integer(), first_id);
  for (const char* part : {"resp=3", "user=app", "name=restored", "db=5"}) {
    EXPECT_TRUE(mentions(line, part));
  }
}

using seeding = both_clients<on_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(seeding);

TEST_P(seeding, passes_over_seeds_that_are_dead_or_hang) {
  const local::reserved_port dead;
  primary(0).freeze();
  settings.seeds = {dead.address(), primary(0).address(), primary(1).address()};
  settings.stall_after = 200ms;
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(succeeded(connect(settings).get(key_in(1))));
}

TEST_P(seeding, gives_up_on_a_discovered_node_that_hangs_long_before_the_calls_deadline) {
  primary(0).freeze();
  settings.seeds = {primary(1).address()};
  settings.connect_timeout = 1s;
  EXPECT_TRUE(failed(connect(settings).get(key_in(0)), errc::unavailable, delivery::not_sent));
}

TEST_P(seeding, needs_only_the_map_from_a_user_with_few_rights) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  for (auto* node : cluster().nodes()) {
    node->call({"ACL", "SETUSER", "app", "on", ">pw", "~*", "+get", "+cluster|slots"});
  }
  settings.auth = credentials("app", "pw");
  settings.name = "denied";
  EXPECT_TRUE(all_succeeded(connect(settings).exec(cmd::get_each(numbered_keys(20)))));
}

// The remap hook is asked at each dial, and so can keep their times.
class redialling : public on_cluster {
protected:
  client connect_and_kill_first_shard() {
    settings.seeds = {primary(1).address()};
    settings.remap = [this, watched = primary(0).address()](const address& to) {
      const std::lock_guard lock(mutex_);
      if (to == watched) dials_.push_back(clock::now());
      return to;
    };
    auto db = client::connect(settings).value();
    db.get(key_in(0)).value();
    primary(0).kill();
    return db;
  }

  std::vector<clock::time_point> dials_since(clock::time_point start) {
    const std::lock_guard lock(mutex_);
    return {std::ranges::lower_bound(dials_, start), dials_.end()};
  }

private:
  std::mutex mutex_;
  std::vector<clock::time_point> dials_;
};

TEST_F(redialling, a_dead_node_slows_to_two_dials_a_second_under_any_load) {
  auto db = connect_and_kill_first_shard();
  const auto settled = clock::now() + 1s;
  const repeating load(2, [&, key = key_in(0)](auto) {
    EXPECT_FALSE(db.get(key));
    std::this_thread::sleep_for(200us);
  });
  ASSERT_TRUE(eventually([&] { return dials_since(settled).size() >= 4; }));
  EXPECT_GE(dials_since(settled)[3] - dials_since(settled)[0], 1s);
}

TEST_F(redialling, a_dead_node_happens_at_uneven_intervals) {
  settings.reconnect_min_delay = settings.reconnect_max_delay = 100ms;
  const auto db = connect_and_kill_first_shard();
  const auto settled = clock::now() + 200ms;
  ASSERT_TRUE(eventually([&] { return dials_since(settled).size() > 15; }));
  EXPECT_GT(spread_of_intervals(dials_since(settled)), 10ms);
}

}  // namespace
}  // namespace slotwise::test
