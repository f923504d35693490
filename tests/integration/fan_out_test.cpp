// Batches over many slots: one write per node, one deadline, and a result for each element.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

class fan_out : public both_clients<on_cluster> {
protected:
  void store_keys(test_client& db) const {
    std::map<std::string, std::string> entries;
    for (const auto& key : keys) entries[key] = "value of " + key;
    ASSERT_TRUE(all_succeeded(db.exec(cmd::set_each(entries))));
  }

  void expect_only_shard_failed(const std::vector<result<std::optional<std::string>>>& values,
                                std::size_t shard) const {
    ASSERT_EQ(values.size(), keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (cluster().shard_of(keys[i]) == shard) {
        EXPECT_TRUE(mentions(values[i], primary(shard).address().to_string()));
      } else {
        EXPECT_TRUE(gave(values[i], "value of " + keys[i]));
      }
    }
  }

  std::vector<std::string> keys = numbered_keys(200);
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(fan_out);

TEST_P(fan_out, gives_results_in_the_order_of_the_keys) {
  auto db = connect(settings);
  store_keys(db);
  keys.insert(keys.end(), {keys[0], "missing"});
  const auto values = db.exec(cmd::get_each(keys));
  const auto deleted = db.exec(cmd::del_each(keys));
  ASSERT_EQ(values.size(), 202U);
  for (std::size_t i = 0; i < 201; ++i) EXPECT_TRUE(gave(values[i], "value of " + keys[i]));
  EXPECT_TRUE(gave(values[201], std::nullopt));
  for (std::size_t i = 0; i < 202; ++i) EXPECT_TRUE(gave(deleted[i], i < 200));
}

TEST_P(fan_out, of_nothing_gives_nothing) { EXPECT_TRUE(connect(settings).exec(batch()).empty()); }

TEST_P(fan_out, takes_one_write_per_node) {
  auto db = connect(settings);
  store_keys(db);
  for (auto* node : cluster().nodes()) node->call({"CONFIG", "RESETSTAT"});
  ASSERT_TRUE(all_succeeded(db.exec(cmd::get_each(keys))));
  // The second read is of the question itself.
  for (auto* node : cluster().nodes()) EXPECT_EQ(node->info("total_reads_processed"), "2");
}

TEST_P(fan_out, mixes_commands_and_keeps_each_error_to_its_element) {
  batch mixed;
  mixed.add(cmd::set("a", "1")).add(cmd::hget("a", "f")).add(cmd::rename("a", "b"));
  mixed.add(cmd::call("MULTI")).add(cmd::incr("a")).add(cmd::call("DBSIZE")).add(cmd::call("PING"));
  const auto outcomes = connect(settings).exec(mixed);
  ASSERT_EQ(outcomes.size(), 7U);
  EXPECT_EQ(outcomes[0]->text(), "OK");
  EXPECT_TRUE(failed(outcomes[1], errc::server_error));
  EXPECT_TRUE(failed(outcomes[2], errc::cross_slot));
  EXPECT_TRUE(failed(outcomes[3], errc::invalid_command));
  EXPECT_EQ(outcomes[4]->integer(), 2);
  EXPECT_EQ(outcomes[5]->integer(), 1);
  EXPECT_EQ(outcomes[6]->text(), "PONG");
}

TEST_P(fan_out, loses_only_the_keys_of_a_frozen_shard) {
  auto db = connect(settings);
  store_keys(db);
  primary(1).freeze();
  expect_only_shard_failed(db.exec(cmd::get_each(keys).timeout(1s)), 1);
  primary(1).thaw();
}

TEST_P(fan_out, loses_only_the_keys_of_a_dead_shard) {
  auto db = connect(settings);
  store_keys(db);
  primary(1).kill();
  expect_only_shard_failed(db.exec(cmd::get_each(keys).timeout(1s)), 1);
}

}  // namespace
}  // namespace slotwise::test
