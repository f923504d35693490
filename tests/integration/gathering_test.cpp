// A few calls wait for more while their node is behind, unless that could cost them much.
#include "on_secure_cluster.hpp"

namespace slotwise::test {
namespace {

using counts = std::vector<std::uint64_t>;

const counts gathered{16, 16, 24, 24};
const counts sent_at_once{16, 23, 24, 25};

/// How long the node takes over its last reply before it freezes, and has been silent by step two.
struct slowness {
  std::chrono::milliseconds before{};
  std::chrono::milliseconds since{1};
};

// Starts 16, 7, 1 and 1 calls for a frozen node, and gives how many are in flight after each step.
counts in_flight_while_behind(test_client db, local::cluster& nodes, slowness slow = {}) {
  local::server& busy = nodes.primary(nodes.shard_of("a"));
  EXPECT_NE(nodes.shard_of("a"), nodes.shard_of("b"));
  const auto began = std::chrono::steady_clock::now();
  EXPECT_TRUE(succeeded(db.set("a", "1")));
  const auto round_trip = std::chrono::steady_clock::now() - began;

  std::vector<std::future<std::vector<result<std::optional<std::string>>>>> started;
  const auto in_flight_after = [&](std::size_t more) {
    started.push_back(db.start(cmd::get_each(std::vector<std::string>(more, "a"))));
    EXPECT_TRUE(succeeded(db.get("b")));
    EXPECT_TRUE(succeeded(db.get("b")));  // The turn that took them is over.
    return db.stats_of(busy.address()).in_flight;
  };
  const auto finish = [&] {
    busy.thaw();
    for (auto& each : std::exchange(started, {})) EXPECT_TRUE(all_succeeded(each.get()));
  };
  busy.freeze();
  EXPECT_EQ(in_flight_after(1), 1U);
  std::this_thread::sleep_for(slow.before);
  finish();

  busy.freeze();
  counts in_flight{in_flight_after(16)};
  std::this_thread::sleep_for((2 * round_trip) + slow.since);
  for (const std::size_t more : {7U, 1U, 1U}) in_flight.push_back(in_flight_after(more));
  finish();
  return in_flight;
}

class gathering : public both_clients<on_cluster> {};
SLOTWISE_RUN_ON_BOTH_CLIENTS(gathering);

TEST_P(gathering, holds_a_few_calls_back_from_a_node_that_is_behind) {
  settings.gather_within = 1h;
  EXPECT_EQ(in_flight_while_behind(connect(settings), cluster()), gathered);
}

TEST_P(gathering, holds_none_back_from_a_node_that_has_been_silent_for_too_long) {
  settings.gather_within = 100ms;
  EXPECT_EQ(in_flight_while_behind(connect(settings), cluster(), {.since = 100ms}), sent_at_once);
}

TEST_P(gathering, holds_none_back_from_a_node_that_has_become_slow) {
  settings.gather_within = 100ms;
  EXPECT_EQ(in_flight_while_behind(connect(settings), cluster(), {.before = 100ms}), sent_at_once);
}

class gathering_with_tls : public both_clients<on_secure_cluster> {};
SLOTWISE_RUN_ON_BOTH_CLIENTS(gathering_with_tls);

TEST_P(gathering_with_tls, holds_a_few_calls_back_unless_it_is_turned_off) {
  settings.gather_within = 1h;
  EXPECT_EQ(in_flight_while_behind(connect(settings), cluster()), gathered);
  settings.gather_within = 0ms;
  EXPECT_EQ(in_flight_while_behind(connect(settings), cluster()), sent_at_once);
}

}  // namespace
}  // namespace slotwise::test
