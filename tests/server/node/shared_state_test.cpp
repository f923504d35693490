// The slow log, faults, pauses, the password and the counters, on a clock that the test moves.
#include <gmock/gmock.h>

#include "server/node/node_state.hpp"
#include "server/node/worker_counters.hpp"

namespace slotwise::server {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Pair;

std::vector<std::string> as_logged(const std::vector<std::string_view>& command) {
  slow_log slow(0us, 1);
  slow.record(command, 1ms, "", "");
  return slow.latest(1).at(0).words;
}

TEST(slow_log, keeps_no_secret) {
  constexpr const char* hidden = "(redacted)";
  EXPECT_THAT(as_logged({"AUTH", "default", "x"}), ElementsAre("AUTH", hidden, hidden));
  EXPECT_THAT(as_logged({"hello", "3", "auth", "default", "x"}),
              ElementsAre("hello", "3", "auth", hidden, hidden));
  EXPECT_THAT(as_logged({"config", "SET", "cache", "1", "RequirePass", "x"}),
              ElementsAre("config", "SET", "cache", "1", "RequirePass", hidden));
  EXPECT_THAT(as_logged({"command", "getkeys", "auth", "x"}),
              ElementsAre("command", "getkeys", "auth", hidden));
  EXPECT_THAT(as_logged({"set", "password", "x"}), ElementsAre("set", "password", "x"));
}

TEST(slow_log, keeps_only_the_newest) {
  slow_log slow(10us, 3);
  EXPECT_FALSE(slow.is_slow(9999ns));
  EXPECT_TRUE(slow.is_slow(10us));
  for (int i = 0; i < 5; ++i) slow.record({}, 1ms, "", "");
  EXPECT_EQ(slow.size(), 3U);
  slow.set_capacity(2);
  EXPECT_THAT(slow.latest(9), ElementsAre(::testing::Field(&slow_command::id, 4),
                                          ::testing::Field(&slow_command::id, 3)));
  slow.set_threshold(-1us);
  EXPECT_FALSE(slow.is_slow(1h));
}

TEST(fault_board, each_fault_ends_at_its_own_time) {
  const std::chrono::steady_clock::time_point start;
  fault_board faults;
  faults.inject(fault_kind::latency, {20, start + 1s});
  faults.inject(fault_kind::stall, {1, start + 2s});
  EXPECT_EQ(faults.active(start + 999ms).latency(), 20ms);
  EXPECT_EQ(faults.active(start + 1s).latency(), 0ms);
  EXPECT_TRUE(faults.active(start + 1s).stalled() && faults.any());
  EXPECT_FALSE(faults.active(start + 2s).stalled() || faults.any());
}

TEST(client_pause, is_not_weakened_by_a_second_nor_strengthened_by_an_old_one) {
  const std::chrono::steady_clock::time_point start;
  client_pause pause;
  pause.begin(pause_mode::all, start, start + 2s);
  pause.begin(pause_mode::writes, start, start + 1s);
  EXPECT_EQ(pause.active(start + 1500ms).mode, pause_mode::all);
  pause.begin(pause_mode::writes, start + 3s, start + 4s);
  EXPECT_EQ(pause.active(start + 3s).mode, pause_mode::writes);
  EXPECT_EQ(pause.active(start + 4s).mode, pause_mode::none);
  EXPECT_FALSE(pause.any());
}

TEST(shared_password, accepts_only_the_whole_of_it) {
  const shared_password password("abab");
  EXPECT_TRUE(password.accepts("abab"));
  for (const char* guess : {"", "ab", "abaB", "abababab"}) EXPECT_FALSE(password.accepts(guess));
}

TEST(traffic_counters, error_codes_are_plain_and_few) {
  traffic_counters counted;
  for (const char* reply : {"-MOVED 1 a:1\r\n", "MOVED 2 a:1", "-OOM\r\n", "-a\"b: c"}) {
    counted.count_error(reply);
  }
  EXPECT_THAT(counted.errors, ElementsAre(Pair("ERR", 1), Pair("MOVED", 2), Pair("OOM", 1)));
  for (char a = 'A'; a <= 'Z'; ++a) {
    for (char b = 'A'; b <= 'Z'; ++b) counted.count_error(std::string{a, b});
  }
  EXPECT_EQ(counted.errors.size(), traffic_counters::max_error_codes);
  EXPECT_EQ(counted.total_errors(), 4U + 26 * 26);
}

TEST(latency_histogram, a_bucket_includes_its_bound) {
  latency_histogram times;
  for (const auto time : {10'000ns, 10'001ns, 6'000'000'000ns}) times.record(time);
  EXPECT_TRUE(times.counts()[0] == 1 && times.counts()[1] == 1 && times.counts().back() == 1);
}

}  // namespace
}  // namespace slotwise::server
