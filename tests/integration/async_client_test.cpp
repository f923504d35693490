// The async client as an Asio I/O object: tokens, executors, cancellation and lifetime.
#include "support/on_cluster.hpp"

#include <slotwise/async_client.hpp>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/bind_executor.hpp>
#include <asio/cancellation_signal.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/deferred.hpp>
#include <asio/io_context.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>
#include <asio/use_future.hpp>

#include <sys/epoll.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <latch>

namespace slotwise::test {
namespace {

using number = result<std::int64_t>;

// A completion handler that keeps its result, and insists on being called once.
template <class Result>
auto into(std::optional<Result>& place) {
  return [&place](Result outcome) {
    EXPECT_FALSE(place) << "a handler ran twice";
    place = std::move(outcome);
  };
}

class async_operations : public on_cluster {
protected:
  template <class Condition>
  void run_until(Condition done) {
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!done()) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
      context.restart();
      context.run_one_for(10ms);
    }
  }

  template <class Result>
  Result await(std::optional<Result>& place) {
    run_until([&] { return place.has_value(); });
    return *place;
  }

  number exec(async_client& db, command<std::int64_t> what) {
    std::optional<number> outcome;
    db.async_exec(std::move(what), into(outcome));
    return await(outcome);
  }

  // A client whose connection to the first shard is up, and which has no call under way.
  async_client connected() {
    async_client db(context.get_executor(), settings);
    exec(db, cmd::strlen(key_in(0))).value();
    run_until([&] { return in_flight(db) == 0; });
    return db;
  }

  static std::uint64_t in_flight(const async_client& db) {
    std::uint64_t total = 0;
    for (const node_stats& node : db.stats().read().nodes) total += node.in_flight;
    return total;
  }

  asio::io_context context;
  asio::cancellation_signal cancellation;
};

TEST_F(async_operations, need_no_connect_and_no_thread) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads();
  async_client db(context.get_executor(), settings);
  EXPECT_TRUE(db.topology()->shards().empty());
  EXPECT_TRUE(gave(exec(db, cmd::incr("n")), 1));
  EXPECT_LE(threads(), before);
}

TEST_F(async_operations, never_complete_inside_the_call_that_starts_them) {
  auto db = connected();
  std::optional<result<reply>> refused;
  std::optional<result<void>> reconnected;
  std::optional<std::vector<result<reply>>> empty;
  db.async_exec(cmd::incr("n"), [&](const number&) {
    db.async_exec(cmd::call("MULTI"), into(refused));
    db.async_connect(into(reconnected));
    db.async_exec(batch(), into(empty));
    EXPECT_FALSE(refused || reconnected || empty);
  });
  EXPECT_TRUE(failed(await(refused), errc::invalid_command));
  EXPECT_TRUE(succeeded(await(reconnected)));
  EXPECT_TRUE(await(empty).empty());
}

TEST_F(async_operations, all_say_what_is_wrong_with_the_options) {
  settings.read = read_policy::zone;
  async_client db(context.get_executor(), settings);
  EXPECT_TRUE(mentions(exec(db, cmd::incr("n")), "add zone=NAME"));
}

asio::awaitable<void> use_every_operation(async_client& db, bool& finished) {
  const std::map<std::string, std::string> entries = {{"a", "1"}, {"b", "2"}};
  const std::vector<std::string> keys = {"b", "a"};
  const auto connected = co_await db.async_connect(asio::use_awaitable);
  EXPECT_TRUE(succeeded(connected));
  const auto stored = co_await db.async_mset(entries, asio::use_awaitable);
  EXPECT_TRUE(all_succeeded(stored));
  const auto replaced = co_await db.async_exec(
      cmd::set("a", std::string(500, 'x'), set_options().if_present()).timeout(30s),
      asio::use_awaitable);
  EXPECT_TRUE(gave(replaced, true));
  const auto values = co_await db.async_mget(keys, asio::use_awaitable);
  EXPECT_TRUE(gave(values.at(0), "2"));
  EXPECT_TRUE(gave(values.at(1), std::string(500, 'x')));
  const auto deleted = co_await db.async_del(keys, asio::use_awaitable);
  EXPECT_TRUE(gave(deleted.at(1), true));
  const auto closed = co_await db.async_close(asio::use_awaitable);
  finished = closed.has_value();
}

TEST_F(async_operations, can_be_awaited_and_let_run_return_after_close) {
  async_client db(context.get_executor(), settings);
  bool finished = false;
  asio::co_spawn(context, use_every_operation(db, finished), asio::detached);
  context.run_for(30s);
  EXPECT_TRUE(finished);
  EXPECT_TRUE(context.stopped());
}

TEST_F(async_operations, started_in_one_turn_share_one_write) {
  auto db = connected();
  primary(0).call({"CONFIG", "RESETSTAT"});
  std::vector<std::int64_t> counts;
  for (int i = 0; i < 100; ++i) {
    db.async_exec(cmd::incr(key_in(0)), [&](const number& n) { counts.push_back(*n); });
  }
  run_until([&] { return counts.size() == 100; });
  EXPECT_TRUE(std::ranges::is_sorted(counts));
  EXPECT_EQ(primary(0).info("total_reads_processed"), "2");  // The second is this question.
}

TEST_F(async_operations, run_on_a_strand_of_a_pool_and_start_from_any_thread) {
  asio::thread_pool pool(4);
  const auto strand = asio::make_strand(pool);
  async_client db(strand, settings);
  constexpr int per_thread = 500;
  std::latch finished(4L * per_thread);
  int on_strand = 0;
  for (int thread = 0; thread < 4; ++thread) {
    asio::post(pool, [&] {
      for (int i = 0; i < per_thread; ++i) {
        db.async_exec(cmd::incr("n"), [&](const number& n) {
          if (n && strand.running_in_this_thread()) ++on_strand;
          finished.count_down();
        });
      }
    });
  }
  finished.wait();
  EXPECT_EQ(on_strand, 4 * per_thread);
  EXPECT_TRUE(gave(db.async_exec(cmd::get("n"), asio::use_future).get(), "2000"));
  db.async_close(asio::use_future).get();
  pool.join();
}

TEST_F(async_operations, complete_on_the_handlers_own_executor) {
  auto db = connected();
  asio::thread_pool elsewhere(1);
  std::atomic<bool> ran_there = false;
  db.async_exec(cmd::incr("n"), asio::bind_executor(elsewhere, [&](const number&) {
                  ran_there = elsewhere.get_executor().running_in_this_thread();
                }));
  run_until([&] { return ran_there.load(); });
  elsewhere.join();
}

TEST_F(async_operations, that_are_deferred_can_be_launched_again) {
  auto db = connected();
  const auto increment = db.async_exec(cmd::incr(key_in(0)), asio::experimental::deferred);
  for (const std::int64_t count : {1, 2}) {
    std::optional<number> counted;
    increment(into(counted));
    EXPECT_TRUE(gave(await(counted), count));
  }
}

TEST_F(async_operations, leave_no_socket_waiting_for_room_once_all_is_sent) {
  auto db = connected();
  const auto is_settled = [] {
    for (const auto& file : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
      std::ifstream facts(file.path());
      for (std::string name; facts >> name;) {
        unsigned events = 0;
        if (name == "events:" && facts >> std::hex >> events && (events & EPOLLOUT) != 0)
          return false;
      }
    }
    return true;
  };
  run_until(is_settled);
  ASSERT_TRUE(succeeded(exec(db, cmd::append(key_in(0), std::string(16 << 20, 'x')))));
  EXPECT_NO_THROW(run_until(is_settled));
}

TEST_F(async_operations, cancelled_after_sending_leave_their_reply_to_nobody) {
  auto db = connected();
  primary(0).freeze();
  std::optional<number> cancelled;
  db.async_exec(cmd::incr(key_in(0)),
                asio::bind_cancellation_slot(cancellation.slot(), into(cancelled)));
  run_until([&] { return in_flight(db) == 1; });
  cancellation.emit(asio::cancellation_type::terminal);
  EXPECT_TRUE(failed(await(cancelled), errc::cancelled, delivery::unknown));
  primary(0).thaw();
  EXPECT_TRUE(gave(exec(db, cmd::incr_by(key_in(0), 10)), 11));
}

TEST_F(async_operations, cancelled_while_queued_are_never_sent) {
  settings.max_in_flight = 1;
  auto db = connected();
  primary(0).freeze();
  std::optional<number> first;
  std::optional<number> queued;
  db.async_exec(cmd::incr(key_in(0)), into(first));
  db.async_exec(cmd::incr(key_in(0)),
                asio::bind_cancellation_slot(cancellation.slot(), into(queued)));
  run_until([&] { return in_flight(db) == 1; });
  cancellation.emit(asio::cancellation_type::partial);
  EXPECT_TRUE(failed(await(queued), errc::cancelled, delivery::not_sent));
  primary(0).thaw();
  EXPECT_TRUE(gave(exec(db, cmd::incr(key_in(0))), 2));
}

TEST_F(async_operations, cancelled_while_blocked_take_no_element) {
  auto db = connected();
  std::optional<result<reply>> popped;
  db.async_exec(cmd::call("BLPOP", key_in(0), 0),
                asio::bind_cancellation_slot(cancellation.slot(), into(popped)));
  run_until([&] { return primary(0).info("blocked_clients") == "1"; });
  cancellation.emit(asio::cancellation_type::terminal);
  EXPECT_TRUE(failed(await(popped), errc::cancelled));
  run_until([&] { return primary(0).info("blocked_clients") == "0"; });
}

TEST_F(async_operations, connect_can_be_cancelled) {
  primary(0).freeze();
  settings.seeds = {primary(0).address()};
  async_client db(context.get_executor(), settings);
  std::optional<result<void>> outcome;
  db.async_connect(asio::bind_cancellation_slot(cancellation.slot(), into(outcome)));
  cancellation.emit(asio::cancellation_type::terminal);
  EXPECT_TRUE(failed(await(outcome), errc::cancelled));
}

TEST_F(async_operations, whose_handler_throws_disturb_no_other) {
  auto db = connected();
  std::optional<number> after;
  db.async_exec(cmd::incr(key_in(0)), [](const number&) { throw std::logic_error("a bug"); });
  db.async_exec(cmd::incr(key_in(0)), into(after));
  EXPECT_THROW(context.run_for(30s), std::logic_error);
  EXPECT_TRUE(gave(await(after), 2));
  EXPECT_TRUE(gave(exec(db, cmd::incr(key_in(0))), 3));
}

TEST_F(async_operations, all_complete_once_when_a_handler_destroys_the_client) {
  std::optional<async_client> db = connected();
  primary(1).freeze();
  std::optional<number> stuck;
  std::optional<number> next;
  db->async_exec(cmd::incr(key_in(1)), into(stuck));
  db->async_exec(cmd::incr(key_in(0)), [&](const number&) { db.reset(); });
  db->async_exec(cmd::incr(key_in(0)), into(next));
  context.run_for(30s);
  EXPECT_TRUE(context.stopped());
  EXPECT_TRUE(failed(stuck.value(), errc::closed));
  EXPECT_TRUE(next);
}

TEST_F(async_operations, are_released_when_the_context_goes_without_running_them) {
  const auto witness = std::make_shared<int>();
  {
    asio::io_context stopped;
    async_client db(stopped.get_executor(), settings);
    db.async_exec(cmd::call("BLPOP", key_in(0), 0), [witness](const result<reply>&) {});
    ASSERT_TRUE(eventually([&] {
      stopped.poll();
      return primary(0).info("blocked_clients") == "1";
    }));
    db.async_exec(cmd::incr("n"), [witness](const number&) {});
  }
  EXPECT_EQ(witness.use_count(), 1);
}

}  // namespace
}  // namespace slotwise::test
