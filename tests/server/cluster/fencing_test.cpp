// A primary that has been replaced without knowing it acknowledges nothing.
#include "history.hpp"

namespace slotwise::test {
namespace {

TEST(the_check_of_a_history, finds_two_nodes_that_both_take_writes) {
  local::server first(small_node({}));
  const local::server second(small_node({}));
  const node_load deposed(first.address(), "a");
  deposed.writable_after(now());
  first.freeze();
  const node_load successor(second.address(), "a");
  successor.writable_after(now());
  EXPECT_EQ(count_late_writes(deposed, successor), 0U);

  const time_point thawed = now();
  first.thaw();
  deposed.wait_for_reply_after(thawed);
  EXPECT_GT(count_late_writes(deposed, successor), 0U);
}

class fencing : public etcd_cluster {
protected:
  /// Writes to every node directly, from before `harm` until after `cure`.
  void expect_one_primary_at_a_time(const std::string& name, const std::function<void()>& harm,
                                    const std::function<void()>& cure) {
    local::server& deposed = primary();
    std::map<const local::server*, node_load> direct;
    for (const auto& each : nodes) direct.try_emplace(each.get(), each->address(), tags()[0]);
    const shard_load load(default_client(), tags());
    direct.at(&deposed).writable_after(now());

    harm();
    const time_point since = now();
    ASSERT_TRUE(eventually([&] { return &primary() != &deposed; }, 1min));
    const node_load& successor = direct.at(&primary());
    record_time(name + "_successor_writes", successor.writable_after(since));
    const time_point replaced = now();
    record_time(name + "_client_writes", replaced - since + load.writable_after(replaced));

    cure();
    wait_until_settled();
    direct.at(&deposed).wait_for_reply_after(now());
    for (const auto& [each, writes] : direct) {
      if (&writes == &successor) continue;
      EXPECT_EQ(count_late_writes(writes, successor), 0U) << each->id();
    }
    EXPECT_EQ(deposed.info("role"), "slave");
    EXPECT_EQ(deposed.info("demotions"), "1");
    EXPECT_EQ(deposed.info("meta_leases_lost"), "1");
  }
};

TEST_F(fencing, a_primary_that_is_cut_off_stops_in_time_and_gives_up_what_it_alone_has) {
  if (!start({.apart = true})) return;
  local::server& deposed = primary();
  const local::machine& island = machines[zone_of(deposed)];
  const std::string unseen = tags()[0] + "unseen";
  expect_one_primary_at_a_time(
      "cut_off",
      [&] {
        local::network::cut(island, machines);
        deposed.try_call({"SET", unseen, ""});
      },
      [&] { local::network::heal(island); });

  deposed.call({"READONLY"});
  EXPECT_EQ(deposed.call({"EXISTS", unseen}).integer, 0);
  EXPECT_TRUE(eventually(
      [&] { return deposed.call({"DBSIZE"}).integer == primary().call({"DBSIZE"}).integer; }));
}

TEST_F(fencing, a_primary_that_is_frozen_past_its_lease_acknowledges_nothing_when_thawed) {
  if (!start({})) return;
  local::server& deposed = primary();
  expect_one_primary_at_a_time("frozen", [&] { deposed.freeze(); }, [&] { deposed.thaw(); });
}

}  // namespace
}  // namespace slotwise::test
