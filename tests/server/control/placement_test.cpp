// Where nodes and slots are put, and the sets of slots in which that is reckoned.
#include "server/control/placement.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "server/control/model_etcd.hpp"

namespace slotwise::control {
namespace {

using server::derived_id;

slot_range range(int first, int last) {
  return {static_cast<hash_slot>(first), static_cast<hash_slot>(last)};
}

TEST(slot_sets, agree_with_sets_of_bits) {
  using bits = std::bitset<64>;
  const auto set_of = [](const bits& members) {
    std::vector<slot_range> singles;
    for (int slot = 63; slot >= 0; --slot) {
      if (members[slot]) singles.push_back(range(slot, slot));
    }
    return joined(singles);
  };
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const auto denser = random();
    const bits a = denser | random();
    const bits b = random();
    EXPECT_EQ(size_of(set_of(a)), a.count());
    EXPECT_EQ(joined(set_of(a), set_of(b)), set_of(a | b));
    EXPECT_EQ(without(set_of(a), set_of(b)), set_of(a & ~b));
    EXPECT_EQ(shared_by(set_of(a), set_of(b)), set_of(a & b));
  }
  EXPECT_EQ(to_text(first_slots(set_of(0b11101110), 4)), "1-3,5");
}

class placement : public testing::Test {
protected:
  /// A node in each zone that `zones` has a letter for.
  std::vector<node_info> nodes(std::string_view zones, bool on_one_host = true) {
    std::vector<node_info> made;
    for (const char zone : zones) {
      const std::string host = on_one_host ? "h" : std::string{'h', zone};
      const node_record record{{host, ++port_}, "", on_one_host ? std::string{zone} : ""};
      const std::string id = derived_id(std::to_string(port_));
      put(keys::of(keys::nodes, id), record);
      made.push_back(state.info(id));
    }
    return made;
  }

  /// The first node is its primary.
  std::string shard(std::string_view zones, slot_set slots = {}) {
    shard_record record{.in_term = term{1}, .slots = std::move(slots)};
    for (const node_info& node : nodes(zones)) {
      if (!record.primary.empty()) record.replicas.push_back({node.id.text, node_health::online});
      if (record.primary.empty()) record.primary = node.id.text;
    }
    put(keys::of(keys::shards, record.primary), record);
    return record.primary;
  }

  void put(const std::string& key, const auto& record) {
    const etcd::revision before = store_.revision();
    store_.commit({{}, {etcd::put(key, encode(record))}});
    state.apply(*store_.next_after(before, ""));
  }

  cluster_state state;

private:
  test::model_etcd store_;
  std::uint16_t port_ = 0;
};

TEST_F(placement, copies_go_to_different_zones_and_primaries_are_spread_evenly) {
  for (const std::string zones : {"ab", "abc", "abcd"}) {
    for (std::size_t copies = 1; copies <= zones.size(); ++copies) {
      for (std::size_t count = 1; count <= 7; ++count) {
        std::string all;
        while (all.size() < count * copies) all += zones[all.size() % zones.size()];
        const auto plans = plan_shards(state, nodes(all), count, copies - 1);
        ASSERT_EQ(plans.size(), count);
        std::map<std::string, std::size_t> led;
        slot_set slots;
        for (const shard_plan& plan : plans) {
          std::set<std::string> used{state.info(plan.primary).zone};
          ++led[*used.begin()];
          for (const std::string& replica : plan.replicas) used.insert(state.info(replica).zone);
          EXPECT_EQ(used.size(), copies) << all;
          slots = joined(slots, plan.slots);
        }
        EXPECT_EQ(size_of(slots), slot_count);
        for (const auto& [zone, primaries] : led) {
          EXPECT_LE(primaries, (count + zones.size() - 1) / zones.size()) << all << ' ' << count;
        }
      }
    }
  }
}

TEST_F(placement, without_zones_copies_go_to_different_hosts) {
  const auto plans = plan_shards(state, nodes("aabb", false), 2, 1);
  const auto host = [&](const std::string& id) { return state.info(id).endpoint.host; };
  for (const shard_plan& plan : plans) EXPECT_NE(host(plan.primary), host(plan.replicas.at(0)));
  EXPECT_NE(host(plans[0].primary), host(plans[1].primary));
}

TEST_F(placement, too_few_nodes_give_fewer_replicas_or_no_plan) {
  EXPECT_TRUE(plan_shards(state, nodes("ab"), 3, 0).empty());
  const auto plans = plan_shards(state, nodes("abc"), 2, 2);
  EXPECT_EQ(plans.at(0).replicas.size() + plans.at(1).replicas.size(), 1U);
  EXPECT_EQ(zone_risks(state, plans).size(), 1U);
}

TEST_F(placement, a_new_shard_is_led_from_the_zone_with_fewest_primaries_and_has_no_slots) {
  shard("ab");
  shard("ca");
  const auto plans = plan_shards(state, nodes("abc"), 1, 2);
  EXPECT_EQ(state.info(plans.at(0).primary).zone, "b");
  EXPECT_TRUE(plans.at(0).slots.empty());
}

TEST_F(placement, a_spare_goes_to_the_shard_with_fewest_copies_and_then_to_one_lacking_its_zone) {
  put(keys::of(keys::settings), cluster_settings{.replicas = 2});
  const std::string full = shard("abc");
  const std::string lacks_c = shard("ab");
  const std::string lacks_a = shard("bc");
  EXPECT_EQ(assign_spares(state, nodes("c")).at(0).shard, lacks_c);
  EXPECT_EQ(assign_spares(state, nodes("a")).at(0).shard, lacks_a);
  const std::string alone = shard("a");
  EXPECT_EQ(assign_spares(state, nodes("a")).at(0).shard, alone);
  EXPECT_EQ(assign_spares(state, nodes("aabbcc")).size(), 3U);

  const std::string dead = state.shards().at(full).replicas[0].id;
  const auto spare = nodes("b");
  EXPECT_EQ(assign_spares(state, spare, {dead}, {alone}),
            std::vector({assignment{spare[0].id.text, full, dead}}));
}

TEST_F(placement, a_shard_with_all_its_copies_in_one_zone_is_at_risk) {
  shard("ab");
  const std::string exposed = shard("cc");
  EXPECT_EQ(zone_risks(state), std::vector({zone_risk{exposed, "c"}}));
}

TEST_F(placement, a_drained_shard_s_slots_level_up_the_smallest) {
  const std::string leaving = shard("a", {range(0, 9)});
  const std::string small = shard("a", {range(10, 11)});
  const std::string middling = shard("a", {range(12, 17)});
  shard("a", {range(18, 99)});
  EXPECT_EQ(plan_drain(state, leaving),
            (std::map<std::string, slot_set>{{small, {range(0, 6)}}, {middling, {range(7, 9)}}}));
}

}  // namespace
}  // namespace slotwise::control
