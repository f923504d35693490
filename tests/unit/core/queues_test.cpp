// What keeps things in order: the ring of owed replies, the timer queue, and the slots' gates.
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include <slotwise/command.hpp>

#include "core/ring.hpp"
#include "core/slot_gates.hpp"
#include "core/timer_queue.hpp"

namespace slotwise::core {
namespace {

TEST(ring, keeps_positions_as_it_wraps_grows_and_shrinks) {
  ring<std::uint32_t> queue;
  std::uint32_t pushed = 0;
  std::uint32_t popped = 0;
  for (const std::uint32_t burst : {3U, 15U, 100U, 7U, 1000U, 1U}) {
    for (std::uint32_t i = 0; i < burst; ++i, ++pushed) ASSERT_EQ(queue.push(pushed), pushed);
    queue.shrink();  // Not while it holds anything.
    for (std::uint32_t at = popped; at < pushed; ++at) ASSERT_EQ(queue.at(at), at);
    while (!queue.empty()) ASSERT_EQ(queue.pop(), popped++);
    EXPECT_FALSE(queue.contains(popped - 1));
    queue.shrink();
  }
  EXPECT_EQ(popped, pushed);
}

TEST(timer_queue, always_gives_the_earliest_timer) {
  constexpr unsigned seed = 1;
  SCOPED_TRACE("seed " + std::to_string(seed));
  std::mt19937 random(seed);  // NOLINT(cert-msc*): a failure must repeat
  std::array<detail::timer, 40> timers;
  std::array<time_point, 40> expected{};
  expected.fill(never);
  timer_queue queue;
  for (int step = 0; step < 20'000; ++step) {
    const std::size_t which = random() % timers.size();
    const time_point when(duration(step + static_cast<int>(random() % 100)));
    if (step % 5 < 3) {
      queue.set(timers.at(which), expected.at(which) = when);
    } else if (step % 5 == 3) {
      queue.cancel(timers.at(which));
      expected.at(which) = never;
    } else if (const detail::timer* due = queue.pop_due(when)) {
      ASSERT_LE(due->due, when);
      ASSERT_EQ(due->due, std::ranges::min(expected));
      expected.at(static_cast<std::size_t>(due - timers.data())) = never;
    } else {
      ASSERT_GT(std::ranges::min(expected), when);
    }
    ASSERT_EQ(queue.next_due(), std::ranges::min(expected));
    ASSERT_EQ(timer_queue::is_set(timers.at(which)), expected.at(which) != never);
    ASSERT_EQ(queue.all().size(), timers.size() - std::ranges::count(expected, never));
  }
}

class gate : public testing::Test {
protected:
  using order = std::vector<std::uint64_t>;

  struct inert_call final : detail::call {
    void on_reply(resp::view /*value*/, const std::string& /*node*/) noexcept override {}
    void on_error(error /*failure*/) noexcept override {}
  };

  detail::call& make_call(const std::string& key = "k") {
    detail::call& next = calls_.emplace_back();
    next.prepare(detail::access::request_of(commands_.emplace_back(cmd::call("GET", key))));
    next.progress.sequence = calls_.size();
    return next;
  }

  // As the dispatcher starts one.
  detail::call& start() {
    detail::call& next = make_call();
    if (!gates.try_pass(next)) gates.hold(next);
    return next;
  }

  order released() {
    detail::call_list passed;
    gates.release(passed);
    order sequences;
    while (const detail::call* call = passed.pop_front()) {
      sequences.push_back(call->progress.sequence);
    }
    return sequences;
  }

  slot_gates gates;

private:
  std::deque<command<reply>> commands_;
  std::deque<inert_call> calls_;
};

TEST_F(gate, holds_calls_until_none_is_under_way_and_then_keeps_their_order) {
  detail::call& first = start();
  detail::call& second = start();
  gates.hold(second);
  start();
  EXPECT_EQ(released(), order{});
  gates.hold(first);
  EXPECT_EQ(released(), (order{1, 2, 3}));
  EXPECT_TRUE(gates.try_pass(make_call()));
}

TEST_F(gate, closes_when_the_path_changes_under_a_call_and_only_for_its_slot) {
  gates.close(slot_of("k"));
  detail::call& first = start();
  EXPECT_TRUE(first.progress.passed_gate);
  gates.close_all();
  EXPECT_TRUE(start().progress.held);
  EXPECT_TRUE(gates.try_pass(make_call("other")));
  gates.leave(first);
  EXPECT_EQ(released(), order{2});
}

TEST_F(gate, keeps_later_calls_behind_one_that_is_backing_off) {
  detail::call& first = start();
  first.progress.backing_off = true;
  gates.hold(first);
  start();
  EXPECT_EQ(released(), order{});
  first.progress.backing_off = false;
  gates.stir(slot_of("k"));
  EXPECT_EQ(released(), (order{1, 2}));
}

TEST_F(gate, opens_when_the_call_that_blocked_it_gives_up) {
  detail::call& first = start();
  first.progress.backing_off = true;
  gates.hold(first);
  EXPECT_EQ(released(), order{});
  first.unlist();
  gates.leave(first);
  EXPECT_EQ(released(), order{});
  EXPECT_TRUE(gates.try_pass(make_call()));
}

}  // namespace
}  // namespace slotwise::core
