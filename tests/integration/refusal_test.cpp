// Nodes that are up but will not serve just now, which proves that the command did not run.
#include "support/on_cluster.hpp"
#include "support/scripted_cluster.hpp"

#include <thread>

namespace slotwise::test {
namespace {

class real_refusal : public both_clients<on_server> {
protected:
  std::jthread call_in_background(const std::vector<std::string>& command) {
    return std::jthread(
        [command, node = server().address()] { local::admin(node).try_call(command); });
  }

  bool server_answers(std::string_view word) {
    return eventually([&] { return server().try_call({"GET", "k"}).text.starts_with(word); });
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(real_refusal);

TEST_P(real_refusal, busy_with_a_script_is_waited_out) {
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.get("n")));
  server().call({"CONFIG", "SET", "busy-reply-threshold", "10"});
  const auto script = call_in_background({"EVAL", "while true do end", "0"});
  // On our server, a command that arrives with the script may be put behind it.
  ASSERT_TRUE(!test_engine().is_slotwise() || eventually([&] {
    return server().log().find("past --busy-reply-threshold") != std::string::npos;
  }));
  ASSERT_TRUE(server_answers("BUSY"));
  auto count = db.start(cmd::incr("n"));
  EXPECT_TRUE(eventually([&] { return db.stats().retries > 0; }));
  server().call({"SCRIPT", "KILL"});
  EXPECT_TRUE(gave(count.get(), 1));
}

TEST_P(real_refusal, loading_is_waited_out) {
  SLOTWISE_SKIP_ON_OUR_SERVER("DEBUG");
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.get("n")));
  server().call({"DEBUG", "POPULATE", "20000"});
  server().call(
      {"CONFIG", "SET", "key-load-delay", "1000", "loading-process-events-interval-bytes", "1024"});
  const auto reload = call_in_background({"DEBUG", "RELOAD"});
  ASSERT_TRUE(server_answers("LOADING"));
  auto count = db.start(cmd::incr("n"));
  EXPECT_TRUE(eventually([&] { return db.stats().retries > 0; }));
  server().call({"CONFIG", "SET", "key-load-delay", "0"});
  EXPECT_TRUE(gave(count.get(), 1));
}

TEST_P(real_refusal, at_the_client_limit_is_named_and_passes) {
  auto db = connect(settings);
  ASSERT_TRUE(succeeded(db.get("n")));
  server().call({"CONFIG", "SET", "maxclients", "1"});
  EXPECT_TRUE(mentions(try_connect(settings), "max number of clients"));
  server().call({"CLIENT", "KILL", "TYPE", "normal"});
  EXPECT_TRUE(eventually([&] {
    return bool(mentions(db.exec(cmd::get("n").timeout(200ms)), "max number of clients"));
  }));
  server().call({"CONFIG", "SET", "maxclients", "100"});
  EXPECT_TRUE(eventually([&] { return db.get("n").has_value(); }));
}

TEST_P(real_refusal, is_not_seen_in_errors_that_only_begin_alike) {
  auto db = connect(settings);
  db.set("k", "v");
  const auto outcome = db.exec(cmd::restore("k", db.exec(cmd::dump("k"))->value()));
  EXPECT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_TRUE(mentions(outcome, "BUSYKEY"));
  EXPECT_EQ(db.stats().retries, 0U);
}

using scripted_refusal = both_clients<on_scripted_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(scripted_refusal);

TEST_P(scripted_refusal, of_a_write_is_retried_after_a_pause) {
  for (const std::string word :
       {"LOADING", "MASTERDOWN", "BUSY", "CLUSTERDOWN", "TRYAGAIN", "READONLY"}) {
    const auto before = a.count("SET");
    a.on_next(2, "SET", '-' + word + " not now\r\n");
    EXPECT_TRUE(succeeded(connect(settings).set(key_of_a, "v"))) << word;
    const auto tries = a.received("SET");
    ASSERT_EQ(tries.size(), before + 3) << word;
    // The shortest pauses are TRYAGAIN's: 2 ms and 4 ms, less up to 40% of jitter.
    EXPECT_GE(tries.back().time - tries[before].time, 3ms) << word;
  }
}

TEST_P(scripted_refusal, of_a_read_sends_it_to_another_copy) {
  announce({slots(0, 16383, {listed(a), listed(b)})});
  settings.read = read_policy::replica;
  for (const std::string word : {"LOADING", "MASTERDOWN", "BUSY"}) {
    b.on("GET", '-' + word + " not now\r\n");
    auto db = connect(settings);
    const auto before = b.count("GET");
    EXPECT_TRUE(eventually([&] { return gave(db.get("k"), "a") && b.count("GET") > before; }))
        << word;
  }
}

TEST_P(scripted_refusal, that_lasts_backs_off_and_ends_in_the_servers_words) {
  a.on("SET", "-CLUSTERDOWN The cluster is down\r\n");
  const auto outcome = connect(settings).exec(cmd::set(key_of_a, "v").timeout(1s));
  EXPECT_TRUE(mentions(outcome, "CLUSTERDOWN The cluster is down"));
  EXPECT_LT(a.count("SET"), 50U);
}

TEST_P(scripted_refusal, of_everything_multiplies_the_load_by_no_more_than_the_budget) {
  a.on("GET", "-LOADING not now\r\n");
  settings.retry_reserve = 10;
  for (const auto& outcome :
       connect(settings).exec(cmd::get_each(std::vector(1000, key_of_a)).timeout(2s))) {
    ASSERT_FALSE(outcome);
  }
  EXPECT_LE(a.count("GET"), 1000U + 50 + 10);
}

TEST_P(scripted_refusal, as_read_only_sends_the_write_to_the_new_primary) {
  auto db = connect(settings);
  announce({slots(0, 16383, {listed(b), listed(a)})});
  a.on("SET", "-READONLY You can't write against a read only replica.\r\n");
  EXPECT_TRUE(succeeded(db.set(key_of_a, "v")));
  EXPECT_EQ(b.count("SET"), 1U);
}

}  // namespace
}  // namespace slotwise::test
