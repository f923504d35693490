// Work that spans nodes: batches of mixed types, and one command on each node.
#include <slotwise/each_node.hpp>
#include <slotwise/mixed_batch.hpp>

#include <algorithm>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

using many_nodes = both_clients<on_changing_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(many_nodes);

TEST_P(many_nodes, serve_a_mixed_batch_whose_parts_fail_alone) {
  auto db = connect(settings);
  primary(2).freeze();
  const auto [stored, value, count, stuck] =
      db.exec(cmd::batch_of(cmd::set(key_in(0), "v"), cmd::get(key_in(0)), cmd::incr(key_in(1)),
                            cmd::get(key_in(2)).timeout(20ms)));
  EXPECT_TRUE(succeeded(stored));
  EXPECT_TRUE(gave(value, "v"));
  EXPECT_TRUE(gave(count, 1));
  EXPECT_TRUE(failed(stuck, errc::timeout));
}

TEST_P(many_nodes, are_counted_and_flushed_as_one) {
  auto db = connect(settings);
  for (const auto& flush : {cmd::flush_all(), cmd::flush_db()}) {
    for (const auto& key : numbered_keys(30)) db.set(key, "v");
    EXPECT_TRUE(gave(db.exec(cmd::db_size()), 30));
    EXPECT_TRUE(succeeded(db.exec(flush)));
    EXPECT_TRUE(gave(db.exec(cmd::db_size()), 0));
  }
}

TEST_P(many_nodes, each_give_their_own_answer) {
  auto db = connect(settings);
  const auto own_id = cmd::call<std::string>("CLUSTER", "MYID");
  const auto everyone = db.exec(cmd::on_all_nodes(own_id)).value();
  ASSERT_EQ(everyone.size(), 6U);
  for (local::server* node : cluster().nodes()) {
    const auto entry =
        std::ranges::find(everyone, node->address(), &node_result<std::string>::node);
    ASSERT_NE(entry, everyone.end());
    EXPECT_TRUE(gave(entry->outcome, node->id()));
    EXPECT_EQ(entry->role == node_role::primary, node->info("role") == "master");
  }

  for (const auto& key : keys_in(1, 4)) db.set(key, "v");
  const auto sizes = db.exec(cmd::on_primaries(cmd::db_size())).value();
  ASSERT_EQ(sizes.size(), 3U);
  for (const auto& each : sizes)
    EXPECT_TRUE(gave(each.outcome, each.node == primary(1).address() ? 4 : 0));
}

TEST_P(many_nodes, that_fail_cost_only_their_own_entry) {
  local::relay path(primary(1).address());
  settings.seeds = {primary(0).address()};
  settings.connect_timeout = 1s;
  path.set_black_hole(true);
  divert(settings, primary(1).address(), path);
  settings.lazy_connect = true;
  auto db = connect(settings);
  // A starved machine may miss the short connect_timeout on the sound nodes too.
  EXPECT_TRUE(eventually([&] {
    const auto pings = db.exec(cmd::on_primaries(cmd::call<std::string>("PING")));
    return pings && pings->size() == 3 && std::ranges::all_of(*pings, [&](const auto& each) {
             return each.outcome.has_value() == (each.node != primary(1).address());
           });
  }));
}

TEST_P(many_nodes, never_get_a_command_that_would_change_a_shared_connection) {
  auto db = connect(settings);
  EXPECT_TRUE(mentions(db.call("MULTI"), "cmd::transaction"));
  EXPECT_TRUE(mentions(db.call("WATCH", "k"), "cmd::watch"));
  EXPECT_TRUE(mentions(db.call("WAIT", 1, 0), "cmd::wait"));
  EXPECT_TRUE(mentions(db.call("CLIENT", "SETNAME", "me"), "the option name"));
  const auto refused = db.exec(cmd::on_primaries(cmd::call<std::string>("RESET")));
  EXPECT_TRUE(failed(refused.value().at(0).outcome, errc::invalid_command, delivery::not_sent));
}

}  // namespace
}  // namespace slotwise::test
