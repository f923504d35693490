// Scans of keys and of elements, while the cluster changes between their pages.
#include <slotwise/scan_range.hpp>

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

using name_set = std::set<std::string>;
using key_query = scan_query<std::string>;

static_assert(std::ranges::input_range<scan_range<client, std::string>>);

name_set fill(test_client& db, const std::vector<std::string>& keys) {
  batch<void> writes;
  for (const auto& key : keys) writes.add(cmd::set(key, "v"));
  EXPECT_TRUE(all_succeeded(db.exec(writes)));
  return {keys.begin(), keys.end()};
}

// Goes on for at most `pages`, and says whether the scan has finished.
bool scan_into(name_set& found, test_client& db, key_query& query, int pages = 100000) {
  for (; pages > 0 && !query.cursor().finished(); --pages) {
    const auto page = db.exec(query).value();
    found.insert(page.items.begin(), page.items.end());
    query.from(scan_cursor(page.next.text()));
  }
  return query.cursor().finished();
}

class scans : public both_clients<on_changing_cluster> {
protected:
  // Some 600 keys, half of them in the slot of `crowded`, whose shard is scanned first.
  name_set fill_cluster(test_client& db) {
    home = cluster().shard_of(hash_slot{0});
    away = (home + 1) % 3;
    crowded = key_in(home);
    auto keys = numbered_keys(300);
    for (std::size_t n = 0; n < 300; ++n) keys.push_back(beside(crowded, n));
    return fill(db, keys);
  }

  // Stops with the scan in the middle of the crowded slot.
  void scan_into_crowd(test_client& db) {
    const auto of_crowd = [&](const std::string& key) { return key.starts_with('{'); };
    while (std::ranges::count_if(found, of_crowd) < 50)
      ASSERT_FALSE(scan_into(found, db, query, 1));
  }

  std::vector<std::string> part_of_crowd(std::size_t first, std::size_t end) const {
    std::vector<std::string> keys;
    for (std::size_t n = first; n < end; ++n) keys.push_back(beside(crowded, n));
    return keys;
  }

  std::size_t home = 0;
  std::size_t away = 0;
  std::string crowded;
  name_set found;
  key_query query = cmd::scan().count(20);
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(scans);

TEST_P(scans, as_a_range_give_each_matching_key_of_a_quiet_cluster_once) {
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  const auto listed = [&](key_query wanted) {
    std::vector<std::string> keys;
    for (auto& key : scan_range(db, std::move(wanted))) keys.push_back(*key);
    std::ranges::sort(keys);
    return keys;
  };
  EXPECT_EQ(listed(query), std::vector(all.begin(), all.end()));
  EXPECT_EQ(listed(cmd::scan().match("key:29?")).size(), 10U);
  ASSERT_TRUE(succeeded(db.call("HSET", "a hash", "field", "v")));
  EXPECT_EQ(listed(cmd::scan().type("hash")), std::vector<std::string>{"a hash"});
  EXPECT_TRUE(listed(cmd::scan().match("nothing")).empty());
}

TEST_P(scans, are_resumed_by_another_client_from_the_text_of_a_cursor) {
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  scan_range first(db, query);
  for (const auto& key : first) {
    if (found.size() == 333) break;
    found.insert(*key);
  }
  auto other = connect(settings);
  std::size_t rest = 0;
  for (const auto& key : scan_range(other, query.from(scan_cursor(first.cursor().text())))) {
    found.insert(*key);
    ++rest;
  }
  EXPECT_EQ(found, all);
  EXPECT_LT(rest, 400U);

  const std::string sound = first.cursor().text();
  for (const std::string& damaged :
       {std::string("17"), sound.substr(0, sound.size() - 2), std::string("k1/99999,////////.")}) {
    EXPECT_TRUE(failed(db.exec(cmd::scan().from(scan_cursor(damaged))), errc::invalid_command));
  }
  EXPECT_TRUE(failed(db.exec(cmd::sscan("k").from(first.cursor())), errc::invalid_command));
}

TEST_P(scans, miss_nothing_when_a_slot_leaves_or_comes_to_a_node_that_is_done) {
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  scan_into_crowd(db);
  move_slot_of(crowded, away);
  const auto keys_of_others = [&] {
    return std::ranges::count_if(found,
                                 [&](const auto& key) { return cluster().shard_of(key) != home; });
  };
  for (const auto before = keys_of_others(); keys_of_others() == before;)
    ASSERT_FALSE(scan_into(found, db, query, 1));
  move_slot_of(crowded, home);
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);
}

TEST_P(scans, miss_nothing_when_a_slot_is_away_for_one_page) {
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  scan_into_crowd(db);
  move_slot_of(crowded, away);
  scan_into(found, db, query, 1);
  move_slot_of(crowded, home);
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);
}

TEST_P(scans, finish_while_a_slot_is_half_migrated_and_keys_keep_moving) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  cluster().begin_migration(slot_of(crowded), away);
  cluster().migrate_keys(part_of_crowd(0, 100), away);
  for (std::size_t next = 100; !scan_into(found, db, query, 1); next += 3) {
    if (next < 280) cluster().migrate_keys(part_of_crowd(next, next + 3), away);
  }
  EXPECT_EQ(found, all);
  cluster().finish_migration(slot_of(crowded), away);
}

TEST_P(scans, name_a_migration_that_is_broken_and_go_on_when_it_is_undone) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  const std::string slot = std::to_string(to_index(slot_of(crowded)));
  primary(home).call({"CLUSTER", "SETSLOT", slot, "MIGRATING", primary(away).id()});
  scan_range keys(db, query.timeout(300ms));
  EXPECT_TRUE(eventually([&] {
    for (const auto& key : keys) {
      if (!key) return static_cast<bool>(mentions(key, "is not importing it"));
      found.insert(*key);
    }
    return false;
  }));
  primary(home).call({"CLUSTER", "SETSLOT", slot, "STABLE"});
  EXPECT_TRUE(scan_into(found, db, query.from(keys.cursor()).timeout(30s)));
  EXPECT_EQ(found, all);
}

TEST_P(scans, miss_nothing_across_a_failover) {
  auto db = connect(settings);
  const name_set all = fill_cluster(db);
  scan_into_crowd(db);
  fail_over(home);
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);
}

TEST_P(scans, leave_a_frozen_primary_for_its_successor) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CLUSTER FAILOVER");
  auto patient = connect(settings);
  const name_set all = fill_cluster(patient);
  scan_into_crowd(patient);
  await_replica(home);
  settings.timeout = 1s;
  settings.stall_after = 100ms;
  auto db = connect(settings);
  primary(home).freeze();
  auto page = db.start(query.timeout(40s));
  replica(home).call({"CLUSTER", "FAILOVER", "TAKEOVER"});
  EXPECT_TRUE(succeeded(page.get()));
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);

  local::server& successor = replica(home);
  primary(home).thaw();
  await_promotion(successor, home);
}

TEST_P(scans, of_keys_and_fields_miss_nothing_across_a_restart) {
  local::server alone({.engine = test_engine()});
  auto db = connect(patient_options(alone.address()));
  name_set all = fill(db, numbered_keys(600));
  std::map<std::string, std::string> hash;
  for (const auto& field : all) hash.emplace(field, std::string(100, 'v'));
  ASSERT_TRUE(succeeded(db.call("HSET", "hash", hash)));
  name_set fields;
  scan_range first_fields(db, cmd::hscan("hash").count(20));
  for (const auto& field : first_fields) {
    if (fields.insert(field->first); fields.size() == 300) break;
  }
  ASSERT_FALSE(scan_into(found, db, query.match("key:*"), 10));

  test_engine().is_slotwise() ? void(alone.stop()) : void(alone.call({"SAVE"}));
  alone.restart();
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);
  for (const auto& field : first_fields) fields.insert(field->first);
  EXPECT_EQ(fields, all);
}

TEST_P(scans, of_elements_give_typed_items_and_miss_none_when_their_key_moves) {
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(succeeded(db.call("ZADD", "scores", 1.5, "ada", "-inf", "bob")));
  std::map<std::string, double> scores;
  for (const auto& member : scan_range(db, cmd::zscan("scores"))) scores.insert(*member);
  EXPECT_EQ(scores, (std::map<std::string, double>{
                        {"ada", 1.5}, {"bob", -std::numeric_limits<double>::infinity()}}));
  EXPECT_TRUE(mentions(db.exec(cmd::hscan("scores")), "WRONGTYPE"));

  const auto members = numbered_keys(1000);
  ASSERT_TRUE(succeeded(db.call("SADD", key, members)));
  query = cmd::sscan(key).count(20);
  ASSERT_FALSE(scan_into(found, db, query, 20));
  move_slot_of(key, 1);
  ASSERT_FALSE(scan_into(found, db, query, 20));
  fail_over(1);
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, name_set(members.begin(), members.end()));
}

using scan_of_new_shard = needs_engine;

TEST_F(scan_of_new_shard, finds_the_keys_of_a_node_that_is_in_no_slot_map_yet) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  local::cluster grown({.node = {.engine = test_engine()}, .shards = 1, .node_timeout = 5min});
  auto db = test_client::connect(client_kind::blocking, patient_options(grown.url())).value();
  const name_set all = fill(db, {"{t}gone", "{t}gone too", "{t}stays", "other"});
  grown.begin_migration(slot_of("t"), grown.add_shard());
  grown.migrate_keys({"{t}gone", "{t}gone too"}, 1);
  name_set found;
  key_query query = cmd::scan().count(1);
  EXPECT_TRUE(scan_into(found, db, query));
  EXPECT_EQ(found, all);
}

}  // namespace
}  // namespace slotwise::test
