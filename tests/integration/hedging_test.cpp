// Hedged reads: a second copy is asked when the first is unusually late.
#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

// No node becomes suspect under patient options, so only a hedge can get past a frozen copy.
class hedging : public both_clients<on_replicated_cluster> {
protected:
  void SetUp() override {
    on_replicated_cluster::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    read_from_zone("az-b");
    settings.hedge = true;
    key = key_in(0);
    store(key, "v");
  }

  test_client connect_and_learn_the_usual_delay(int reads = 300) {
    auto db = connect(settings);
    await_connections(db);
    EXPECT_TRUE(all_succeeded(db.exec(cmd::get_each(std::vector(reads, key)))));
    return db;
  }

  local::server& our_copy() const { return copy_in(0, "az-b"); }

  std::string key;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(hedging);

TEST_P(hedging, gets_a_late_read_from_another_zone_and_drops_the_late_reply) {
  settings.retry_reserve = 10'000;
  auto db = connect_and_learn_the_usual_delay();
  const stats before = db.stats();
  our_copy().freeze();
  EXPECT_TRUE(gave(db.get(key), "v"));
  const stats after = db.stats();
  EXPECT_EQ(after.hedges_won, before.hedges_won + 1);
  EXPECT_GT(after.traffic_to(locality::cross_zone).reads,
            before.traffic_to(locality::cross_zone).reads);
  our_copy().thaw();
  EXPECT_TRUE(gave(db.exec(cmd::strlen(key)), 1));
}

TEST_P(hedging, is_off_unless_asked_for) {
  settings.hedge = options().hedge;
  auto db = connect_and_learn_the_usual_delay();
  our_copy().freeze();
  EXPECT_TRUE(failed(db.exec(cmd::get(key).timeout(300ms)), errc::timeout));
  EXPECT_EQ(db.stats().hedges, 0U);
}

TEST_P(hedging, leaves_alone_writes_and_reads_that_need_the_primary) {
  auto db = connect_and_learn_the_usual_delay();
  const auto before = db.stats().hedges;
  primary(0).freeze();
  auto write = db.start(cmd::set(key, "w").idempotent().timeout(300ms));
  EXPECT_TRUE(
      failed(db.exec(cmd::get(key).read(read_policy::primary).timeout(300ms)), errc::timeout));
  EXPECT_TRUE(failed(write.get(), errc::timeout));
  EXPECT_EQ(db.stats().hedges, before);
}

TEST_P(hedging, stays_within_its_budget) {
  settings.retry_reserve = 10;
  auto db = connect_and_learn_the_usual_delay(1000);
  our_copy().freeze();
  const auto values = db.exec(cmd::get_each(std::vector(1000, key)).timeout(1s));
  EXPECT_GT(db.stats().hedges, 0U);
  EXPECT_LE(db.stats().hedges, 10U + 2000 / 20);
  EXPECT_TRUE(failed(values.back(), errc::timeout));
}

TEST_P(hedging, waits_longer_for_a_copy_that_is_always_slow) {
  local::relay path(our_copy().address());
  path.set_delay(20ms);
  divert(settings, our_copy().address(), path);
  settings.retry_reserve = 10'000;
  auto db = connect_and_learn_the_usual_delay();
  const auto unhedged_round = [&] {
    const auto before = db.stats().hedges;
    for (int i = 0; i < 5; ++i) {
      EXPECT_TRUE(all_succeeded(db.exec(cmd::get_each(std::vector(20, key)))));
    }
    return db.stats().hedges == before;
  };
  EXPECT_TRUE(eventually(unhedged_round));
}

}  // namespace
}  // namespace slotwise::test
