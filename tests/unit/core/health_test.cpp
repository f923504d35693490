// Judging nodes and reads by time: the breaker, and the delay before a hedge.
#include <gtest/gtest.h>

#include "core/health.hpp"
#include "core/hedge_delay.hpp"

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

constexpr time_point start(1h);

TEST(health, silence_makes_a_node_suspect_and_then_opens_the_breaker) {
  health node(100ms, 1s);
  node.on_silence(99ms);
  EXPECT_EQ(node.state(), node_state::healthy);
  EXPECT_EQ(node.next_silence_limit(), 100ms);
  node.on_silence(100ms);
  EXPECT_EQ(node.state(), node_state::suspect);
  EXPECT_EQ(node.next_silence_limit(), 1s);
  node.on_silence(1s);
  EXPECT_EQ(node.state(), node_state::open);
  EXPECT_FALSE(node.next_silence_limit());
}

TEST(health, bytes_close_the_breaker_but_only_a_prompt_reply_clears_the_node) {
  health node(100ms, 1s);
  node.on_silence(2s);
  node.on_bytes();
  EXPECT_EQ(node.state(), node_state::suspect);
  node.on_prompt_reply();
  EXPECT_EQ(node.state(), node_state::healthy);
}

TEST(health, one_short_pause_is_not_slowness_however_many_replies_it_delays) {
  health node(100ms, 1s);
  for (int reply = 0; reply < 99; ++reply) node.on_slow_reply(start + reply * 1ms);
  EXPECT_EQ(node.state(), node_state::healthy);
  node.on_slow_reply(start + 100ms);
  EXPECT_EQ(node.condition(), health::ailment::slow);
}

TEST(health, a_prompt_reply_starts_the_count_of_slow_ones_anew) {
  health node(100ms, 1s);
  for (int round = 0; round < 10; ++round) {
    node.on_slow_reply(start + round * 1s);
    node.on_slow_reply(start + round * 1s + 500ms);
    EXPECT_EQ(node.state(), node_state::healthy);
    node.on_prompt_reply();
  }
}

TEST(health, a_short_silence_does_not_hide_a_worse_ailment) {
  health node(100ms, 1s);
  node.on_unreachable();
  node.on_silence(200ms);
  EXPECT_EQ(node.condition(), health::ailment::unreachable);
}

void add(hedge_delay& delay, int count, duration latency) {
  for (int sample = 0; sample < count; ++sample) delay.add_sample(latency);
}

TEST(hedge_delay, is_unknown_at_first_and_never_below_its_minimum) {
  hedge_delay delay(1ms);
  add(delay, 10, 0us);
  EXPECT_FALSE(delay.get());
  add(delay, 100, 50us);
  EXPECT_EQ(delay.get(), 1ms);
}

TEST(hedge_delay, is_about_twice_the_usual_whatever_the_slowest_few_take) {
  hedge_delay delay(1ms);
  for (int round = 0; round < 10; ++round) {
    add(delay, 97, 4ms);
    add(delay, 3, 1000h);
  }
  EXPECT_GE(delay.get(), 8ms);
  EXPECT_LE(delay.get(), 10ms);
}

TEST(hedge_delay, forgets_a_slow_past) {
  hedge_delay delay(1ms);
  add(delay, 100'000, 80ms);
  EXPECT_GE(delay.get(), 160ms);
  add(delay, 60'000, 2ms);
  EXPECT_LE(delay.get(), 5ms);
}

}  // namespace
}  // namespace slotwise::core
