// Ending a wait on the server early: by pending::cancel, a cancellation signal, or closing.
#include <slotwise/wait.hpp>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/cancellation_signal.hpp>

#include <stop_token>
#include <thread>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

using cancelling = on_changing_cluster;

TEST_F(cancelling, frees_a_thread_that_waits_for_a_pop_and_loses_no_element) {
  settings.max_dedicated_connections = 1;
  auto db = client::connect(settings).value();
  const std::string key = key_in(0);
  std::jthread consumer([&](const std::stop_token& stop) {
    auto popping = db.start(cmd::call("BLPOP", key, 0));
    const std::stop_callback on_stop(stop, [&] { popping.cancel(); });
    EXPECT_TRUE(failed(popping.get(), errc::cancelled, delivery::unknown));
  });
  ASSERT_TRUE(blocked_on(0, 1));
  consumer.request_stop();
  consumer.join();
  ASSERT_TRUE(blocked_on(0, 0));
  primary(0).call({"RPUSH", key, "kept"});
  EXPECT_TRUE(gave(db.exec(cmd::call<std::vector<std::string>>("BLPOP", key, 0)), {key, "kept"}));
}

TEST_F(cancelling, touches_no_other_call_and_none_that_has_ended) {
  auto db = std::optional(client::connect(settings).value());
  auto unwanted = db->start(cmd::call("BLPOP", key_in(0), 0));
  auto wanted = db->start(cmd::call("BLPOP", key_in(1), 0));
  unwanted.cancel();
  EXPECT_TRUE(failed(unwanted.get(), errc::cancelled));
  primary(1).call({"RPUSH", key_in(1), "v"});
  ASSERT_TRUE(eventually([&] { return wanted.ready(); }));
  db.reset();
  wanted.cancel();
  EXPECT_TRUE(succeeded(wanted.get()));
}

TEST_F(cancelling, a_wait_keeps_the_result_of_its_write) {
  asio::io_context io;
  async_client db(io.get_executor(), settings);
  asio::cancellation_signal signal;
  std::optional<confirmed<result<std::int64_t>>> ended;
  db.async_exec(cmd::wait(cmd::incr(key_in(0)), 2, 1h),
                asio::bind_cancellation_slot(signal.slot(),
                                             [&](auto outcome) { ended = std::move(outcome); }));
  const auto run_until = [&](auto condition) {
    return eventually([&] {
      io.poll();
      return condition();
    });
  };
  ASSERT_TRUE(run_until([&] { return primary(0).info("blocked_clients") == "1"; }));
  signal.emit(asio::cancellation_type::terminal);
  ASSERT_TRUE(run_until([&] { return ended && primary(0).info("blocked_clients") == "0"; }));
  EXPECT_TRUE(gave(ended->outcome, 1));
  EXPECT_TRUE(failed(ended->confirmation, errc::cancelled, delivery::executed));
}

TEST_F(cancelling, by_destroying_the_context_runs_no_handler_of_a_wait) {
  const auto held = std::make_shared<bool>(false);
  {
    asio::io_context io;
    const auto db = std::make_shared<async_client>(io.get_executor(), settings);
    db->async_exec(cmd::wait(cmd::incr(key_in(0)), 2, 1h),
                   [held, db](const auto& /*outcome*/) { *held = true; });
    ASSERT_TRUE(eventually([&] {
      io.poll();
      return primary(0).info("blocked_clients") == "1";
    }));
  }
  EXPECT_FALSE(*held);
  EXPECT_EQ(held.use_count(), 1);
}

}  // namespace
}  // namespace slotwise::test
