// Slot maps and redirects that are stale, partial, circular or oddly spelt.
#include "support/scripted_cluster.hpp"

#include <atomic>

namespace slotwise::test {
namespace {

class slot_map : public both_clients<on_scripted_cluster> {
protected:
  slot_map() { settings.refresh_min_interval = 10ms; }

  std::size_t queries() const {
    return a.count("CLUSTER SLOTS") + b.count("CLUSTER SLOTS") + c.count("CLUSTER SLOTS");
  }

  bool queries_go_on(std::size_t more) const {
    return eventually([&, goal = queries() + more] { return queries() >= goal; });
  }

  // `b` is listed as given, and holds every slot.
  test_client connect_with_b_listed_as(const std::string& endpoint,
                                       const std::string& details = "%0\r\n") {
    announce({slots(0, 16383, {listed(b, endpoint, details)})});
    return connect(settings);
  }

  // `b` and `c` are replicas of `a`, and the map gives no zones.
  test_client connect_from_zone_b() {
    announce({slots(0, 16383, {listed(a), listed(b), listed(c)})});
    settings.read = read_policy::zone;
    settings.zone = "zone-b";
    return connect(settings);
  }

  // `b` is a replica of `a` that was down and is back, but will not be dialled again for a while.
  test_client connect_while_b_restarts() {
    announce({slots(0, 16383, {listed(a), listed(b)})});
    settings.reconnect_min_delay = settings.reconnect_max_delay = 1h;
    b.stop();
    auto db = connect(settings);
    EXPECT_TRUE(gave(db.exec(cmd::get(key_of_a).read(read_policy::replica)), "a"));
    EXPECT_TRUE(eventually([&] { return db.stats_of(b.address()).state == node_state::open; }));
    b.move_to(a.address().host);
    return db;
  }

  static bool reads_settle_on_b(test_client& db) {
    return eventually([&] {
      return std::ranges::all_of(db.exec(cmd::get_each(std::vector(30, key_of_a))),
                                 [](const auto& value) { return bool(gave(value, "b")); });
    });
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(slot_map);

TEST_P(slot_map, gaps_keep_their_known_owners) {
  settings.refresh_interval = 20ms;
  auto db = connect(settings);
  for (const auto& entries :
       {std::vector{slots(0, 5460, {listed(a)})}, std::vector<std::string>{}}) {
    announce(entries);
    ASSERT_TRUE(queries_go_on(8));
    EXPECT_EQ(db.topology()->covered_slots(), slot_count);
    EXPECT_TRUE(gave(db.get(key_of_c), "c"));
  }
}

TEST_P(slot_map, that_is_partial_is_checked_with_another_node) {
  a.on("CLUSTER SLOTS", array_of({slots(0, 5460, {listed(a)}), slots(5461, 10922, {listed(b)})}));
  auto db = connect(settings);
  EXPECT_TRUE(eventually([&] { return db.topology()->covered_slots() == slot_count; }));
}

TEST_P(slot_map, that_is_empty_is_passed_over_for_another_seeds) {
  a.on("CLUSTER SLOTS", array_of({}));
  settings.seeds.push_back(b.address());
  for (int i = 0; i < 5; ++i) EXPECT_EQ(connect(settings).topology()->covered_slots(), slot_count);
}

TEST_P(slot_map, that_contradicts_a_recent_moved_is_checked_with_another_node) {
  // Whichever node is asked first is behind the times.
  for (int round = 0; round < 3; ++round) {
    const auto stale = array_of({slots(0, 5460, {listed(a)}), slots(5461, 10922, {listed(b)}),
                                 slots(10923, 16383, {listed(c)})});
    for (auto* node : {&a, &b, &c}) node->on("CLUSTER SLOTS", stale);
    auto db = connect(settings);
    const auto fresh = array_of({slots(0, 10922, {listed(b)}), slots(10923, 16383, {listed(c)})});
    const auto asked = std::make_shared<std::atomic<bool>>();
    for (auto* node : {&a, &b, &c}) {
      node->on("CLUSTER SLOTS", [=](const auto&) { return asked->exchange(true) ? fresh : stale; });
    }
    a.on("GET", redirect("MOVED", key_of_a, b));
    EXPECT_TRUE(gave(db.get(key_of_a), "b"));
    ASSERT_TRUE(eventually([&] { return db.topology()->shards().size() == 2; }));
    EXPECT_EQ(db.stats().moved, 1U);
  }
}

TEST_P(slot_map, that_agrees_with_the_owners_redirect_is_believed_even_after_a_recent_move) {
  const auto was_split = std::make_shared<std::atomic<bool>>();
  settings.on_topology = [was_split](const auto& map) {
    if (map->shards().size() > 1) *was_split = true;
  };
  announce({slots(0, 16383, {listed(a), listed(b)})});
  auto db = connect(settings);
  for (const auto& [former, successor] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    announce({slots(0, 16383, {listed(*successor), listed(*former)})});
    former->on("GET", redirect("MOVED", key_of_a, *successor));
    successor->on("GET", bulk("fresh"));
    EXPECT_TRUE(gave(db.get(key_of_a), "fresh"));
    ASSERT_TRUE(eventually([&, leader = successor->address()] {
      return db.topology()->owner(slot_of(key_of_c))->primary.endpoint == leader;
    }));
  }
  EXPECT_FALSE(*was_split);
}

TEST_P(slot_map, a_redirect_to_a_promoted_node_outweighs_its_failed_dials) {
  auto db = connect_while_b_restarts();
  a.on("GET", redirect("MOVED", key_of_a, b));
  EXPECT_TRUE(gave(db.get(key_of_a), "b"));
}

TEST_P(slot_map, that_promotes_a_node_outweighs_its_failed_dials) {
  settings.refresh_interval = 20ms;
  auto db = connect_while_b_restarts();
  announce({slots(0, 16383, {listed(b), listed(a)})});
  ASSERT_TRUE(eventually([&] { return db.route(key_of_a)->node == b.address(); }));
  EXPECT_TRUE(gave(db.get(key_of_a), "b"));
}

TEST_P(slot_map, of_another_cluster_behind_a_known_address_is_not_adopted) {
  settings.refresh_interval = 20ms;
  auto db = connect(settings);
  const scripted_node stranger("stranger");
  a.on("CLUSTER SLOTS", array_of({slots(0, 16383, {listed(stranger)})}));
  const auto goal = a.count("CLUSTER SLOTS") + 3;
  ASSERT_TRUE(
      eventually([&] { return a.count("CLUSTER SLOTS") >= goal || stranger.count("HELLO") > 0; }));
  EXPECT_EQ(stranger.count("HELLO"), 0U);
  EXPECT_TRUE(gave(db.get(key_of_c), "c"));
}

TEST_P(slot_map, is_fetched_at_uneven_intervals) {
  settings.refresh_interval = 100ms;
  announce({slots(0, 16383, {listed(a)})});
  const auto db = connect(settings);
  ASSERT_TRUE(queries_go_on(15));
  std::vector<std::chrono::steady_clock::time_point> times;
  for (const auto& query : a.received("CLUSTER SLOTS")) times.push_back(query.time);
  times.erase(times.begin());
  EXPECT_GT(spread_of_intervals(times), 5ms);
}

TEST_P(slot_map, redirects_in_a_circle_back_off_and_end_in_an_error) {
  for (const char* kind : {"MOVED", "ASK"}) {
    a.on("SET", redirect(kind, key_of_a, b));
    b.on("SET", redirect(kind, key_of_a, a));
    const auto outcome = connect(settings).exec(cmd::set(key_of_a, "v").timeout(1s));
    EXPECT_TRUE(failed(outcome, errc::redirect_loop)) << kind;
  }
  EXPECT_LT(a.count("SET") + b.count("SET"), 100U);
}

TEST_P(slot_map, a_redirect_to_its_sender_gets_a_new_connection) {
  // As when a name or a load balancer now leads to another machine than the open connection does.
  auto db = connect(settings);
  ASSERT_TRUE(gave(db.get(key_of_a), "a"));
  const int old_socket = a.received("GET").back().socket;
  a.on("GET", [old_socket, moved = redirect("MOVED", key_of_a, a)](const auto& asked) {
    return asked.socket == old_socket ? moved : bulk("fresh");
  });
  EXPECT_TRUE(gave(db.get(key_of_a), "fresh"));
}

TEST_P(slot_map, a_redirect_may_name_a_new_node_or_leave_out_the_host) {
  announce({slots(0, 16383, {listed(a)})});
  settings.refresh_min_interval = 1min;
  auto db = connect(settings);
  a.on("GET", "-MOVED " + std::to_string(to_index(slot_of("k"))) + " :" +
                  std::to_string(c.address().port) + "\r\n");
  EXPECT_TRUE(gave(db.get("k"), "c"));
}

TEST_P(slot_map, a_null_or_empty_endpoint_is_the_host_that_answered) {
  a.move_to("127.0.0.2");
  b.move_to("127.0.0.2");
  settings.seeds = {a.address()};
  for (const std::string& endpoint : {std::string("_\r\n"), bulk("")}) {
    EXPECT_TRUE(gave(connect_with_b_listed_as(endpoint).get("k"), "b"));
  }
}

TEST_P(slot_map, a_question_mark_is_never_dialled) {
  settings.resolver = [](const std::string& host) {
    ADD_FAILURE() << "looked up " << host;
    return std::vector<std::string>();
  };
  const std::string with_ip = "%1\r\n" + bulk("ip") + bulk("127.0.0.1");
  EXPECT_TRUE(gave(connect_with_b_listed_as(bulk("?"), with_ip).get("k"), "b"));

  announce({slots(0, 5460, {listed(a)}), slots(5461, 16383, {listed(b, bulk("?"))})});
  EXPECT_FALSE(connect(settings).exec(cmd::get(key_of_b).timeout(200ms)));
}

TEST_P(slot_map, a_host_name_is_resolved_and_can_name_a_zone) {
  settings.resolver = [](const std::string&) { return std::vector<std::string>{"127.0.0.1"}; };
  settings.zones = {{"*.east.test", "east"}};
  auto db = connect_with_b_listed_as(bulk("b.east.test"));
  EXPECT_TRUE(gave(db.get("k"), "b"));
  EXPECT_EQ(db.route("k")->zone, "east");
}

TEST_P(slot_map, an_ipv6_address_needs_no_brackets) {
  settings.remap = [](const address& to) {
    return to.host == "::1" ? address("127.0.0.1", to.port) : to;
  };
  settings.refresh_min_interval = 1min;
  auto db = connect_with_b_listed_as(bulk("::1"));
  EXPECT_TRUE(gave(db.get("k"), "b"));
  b.on("GET", "-MOVED " + std::to_string(to_index(slot_of("k"))) +
                  " ::1:" + std::to_string(c.address().port) + "\r\n");
  EXPECT_TRUE(gave(db.get("k"), "c"));
  EXPECT_EQ(db.route("k")->node, address("::1", c.address().port));
}

TEST_P(slot_map, is_found_again_through_the_seeds_name_when_every_address_changes) {
  const auto moved = std::make_shared<std::atomic<bool>>();
  settings.seeds = {{"db.test", a.address().port}};
  settings.resolver = [moved](const std::string&) {
    return std::vector<std::string>{*moved ? "127.0.0.2" : "127.0.0.1"};
  };
  auto db = connect(settings);
  ASSERT_TRUE(gave(db.get(key_of_c), "c"));
  for (auto* node : {&a, &b, &c}) node->stop();
  for (auto* node : {&a, &b, &c}) node->move_to("127.0.0.2");
  announce({slots(0, 8000, {listed(b)}), slots(8001, 16383, {listed(c)})});
  *moved = true;
  EXPECT_TRUE(eventually([&] { return bool(gave(db.get(key_of_c), "c")); }));
  EXPECT_EQ(db.route(key_of_c)->node.host, "127.0.0.2");
}

TEST_P(slot_map, without_zones_gets_them_from_hello_as_valkey_8_1_gives_them) {
  for (auto* node : {&a, &b, &c}) {
    node->on("HELLO", "%4\r\n+server\r\n+valkey\r\n+version\r\n+8.1.0\r\n+proto\r\n:3\r\n" +
                          bulk("availability_zone") + bulk("zone-" + node->id()));
  }
  auto db = connect_from_zone_b();
  EXPECT_TRUE(reads_settle_on_b(db));
}

TEST_P(slot_map, without_zones_gets_them_from_info_as_valkey_8_0_gives_them) {
  for (auto* node : {&a, &b, &c}) {
    node->on("HELLO", "%3\r\n+server\r\n+valkey\r\n+version\r\n+8.0.2\r\n+proto\r\n:3\r\n");
    node->on("INFO", bulk("# Server\r\navailability_zone:zone-" + node->id() + "\r\nhz:10\r\n"));
  }
  a.on("INFO", "-NOPERM this user has no permissions to run the 'info' command\r\n");
  auto db = connect_from_zone_b();
  EXPECT_TRUE(reads_settle_on_b(db));
  EXPECT_TRUE(succeeded(db.set("k", "v"))) << "a node that denies INFO is still used";
}

}  // namespace
}  // namespace slotwise::test
