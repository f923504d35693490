// Starting and stopping: what survives SIGTERM and kill -9, and what keeps a server from starting.
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

/// Writes ever higher numbers to pairs of keys, in pipelines, until the server goes.
class numbering_writer {
public:
  explicit numbering_writer(std::size_t name) : name_(name) {}

  void write_until_closed(const test_node& node) {
    raw_client client = node.connect();
    for (;;) {
      std::string batch;
      const std::size_t first = sent_ + 1;
      for (std::size_t count = 1 + sent_ % 8; count > 0; --count) {
        const std::string value = value_for(++sent_);
        batch += in_transaction(sent_)
                     ? "MULTI\r\n" + encode_command({"SET", key(sent_, 'a'), value}) +
                           encode_command({"SET", key(sent_, 'b'), value}) + "EXEC\r\n"
                     : encode_command({"MSET", key(sent_, 'a'), value, key(sent_, 'b'), value});
      }
      client.try_send_bytes(batch, 30s);
      for (std::size_t number = first; number <= sent_; ++number) {
        if (client.try_read(30s) != ok_reply) return;
        if (in_transaction(number) && (!client.try_read(30s) || !client.try_read(30s) ||
                                       client.try_read(30s) != "*2\r\n+OK\r\n+OK\r\n")) {
          return;
        }
        acknowledged_[number % pairs] = number;
        ++progress;
      }
    }
  }

  /// Each pair is whole, and no older than its last acknowledged write if all must have been kept.
  /// If not, it is no older than what an earlier check has seen.
  void check(const test_node& node, bool all_kept) {
    raw_client client = node.connect();
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      const raw_reply both = client.call_parsed({"MGET", key(pair, 'a'), key(pair, 'b')});
      ASSERT_TRUE(both[0] == both[1]) << key(pair, 'a');
      const std::size_t number = both[0].text.empty() ? 0 : std::stoull(both[0].text);
      ASSERT_TRUE(number == 0 || (number % pairs == pair && both[0].text == value_for(number)));
      ASSERT_GE(number, all_kept ? acknowledged_[pair] : seen_[pair]) << key(pair, 'a');
      ASSERT_LE(number, sent_);
      seen_[pair] = acknowledged_[pair] = number;
    }
  }

  std::atomic<std::size_t> progress{0};

private:
  static constexpr std::size_t pairs = 50;

  static bool in_transaction(std::size_t number) { return number % 3 == 0; }
  static std::string value_for(std::size_t number) {
    return value_of(number, number % 41 == 0 ? 40 * kib : 20 + number % 2000);
  }
  std::string key(std::size_t number, char half) const {
    return '{' + std::to_string(name_) + ':' + std::to_string(number % pairs) + '}' + half;
  }

  std::size_t name_;
  std::size_t sent_ = 0;
  std::vector<std::size_t> acknowledged_ = std::vector<std::size_t>(pairs);
  std::vector<std::size_t> seen_ = std::vector<std::size_t>(pairs);
};

/// Ends the server under load again and again, each time to restart it with other workers.
void end_repeatedly(const std::string& fsync, int signal, std::size_t times) {
  test_node node({.flags = {"--fsync", fsync}});
  std::mt19937 random = seeded_random();
  std::array writers{numbering_writer(0), numbering_writer(1), numbering_writer(2)};
  while (times-- > 0 && !testing::Test::HasFailure()) {
    {
      std::vector<std::jthread> threads;
      for (numbering_writer& writer : writers) {
        writer.progress = 0;
        threads.emplace_back([&] { writer.write_until_closed(node); });
      }
      const std::size_t wanted = 1 + random() % (fsync == "always" ? 100 : 600);
      EXPECT_TRUE(local::eventually([&] {
        return std::ranges::all_of(writers,
                                   [&](const auto& one) { return one.progress >= wanted; });
      }));
      node.signal(signal);
      EXPECT_EQ(node.wait(), signal == SIGKILL ? 128 + SIGKILL : 0) << node.log();
    }
    node.restart({"--fsync", fsync, "--workers", std::to_string(1 + random() % 4)});
    for (numbering_writer& each : writers) each.check(node, fsync == "always" || signal != SIGKILL);
  }
}

local::finished_process run_beside(const test_node& node, command_words flags) {
  flags.insert(flags.begin(), {our_engine().program, "--dir", node.directory() / "data"});
  return local::run({.arguments = flags});
}

TEST(kill_9, loses_no_acknowledged_write_with_fsync_always) {
  end_repeatedly("always", SIGKILL, 10);
}

TEST(kill_9, leaves_every_command_whole_with_fsync_interval) {
  end_repeatedly("interval", SIGKILL, 8);
}

TEST(kill_9, keeps_what_the_interval_has_synced_unasked) {
  test_node node({.flags = {"--workers", "1"}});
  node.call({"SET", "first", "1"});
  const std::size_t syncs = node.number("device_syncs");
  ASSERT_TRUE(local::eventually([&] {
    node.call({"INCR", "later"});
    return node.number("device_syncs") >= syncs + 4;
  }));
  node.restart();
  EXPECT_EQ(node.call({"GET", "first"}).text, "1");
}

TEST(fsync_always, answers_neither_a_write_nor_a_read_of_it_before_it_is_durable) {
  test_node node({.flags = {"--fsync", "always"}});
  node.fill(30, 10);
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  raw_client writer = node.connect();
  writer.send({"SET", "a", "1"});
  ASSERT_TRUE(local::eventually([&] { return has(node.info("db0"), "keys=31"); }));
  raw_client reader = node.connect();
  reader.send({"GET", "a"});
  EXPECT_EQ(node.call({"EXISTS", key_of(0)}).integer, 1);
  EXPECT_EQ(reader.try_read(100ms), std::nullopt);
  EXPECT_EQ(writer.try_read(0ms), std::nullopt);
  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(writer.read(), ok_reply);
  EXPECT_EQ(reader.read(), bulk("1"));
}

TEST(fsync_always, acknowledges_nothing_once_a_write_to_the_device_has_failed) {
  test_node node({.flags = {"--fsync", "always"}});
  node.fill(30, 10);
  const rlimit little{64 * kib, 64 * kib};  // Enough for the log file, but for no segment.
  ASSERT_EQ(::prlimit(node.pid(), RLIMIT_FSIZE, &little, nullptr), 0);

  raw_client client = node.connect();
  const auto replies =
      client.pipeline({{"SET", "a", "1"}, {"GET", key_of(0)}, {"GET", "a"}, {"FLUSHALL"}});
  EXPECT_TRUE(has(replies[0], "-MISCONF "));
  EXPECT_EQ(replies[1], bulk(value_of(0, 10)));
  // Absent, if a write of the store's own met the limit first.
  EXPECT_TRUE(replies[2] == "$-1\r\n" || has(replies[2], "-MISCONF ")) << replies[2];
  EXPECT_TRUE(has(replies[3], "-MISCONF "));
  EXPECT_EQ(node.stop(), 1);
  node.restart();
  EXPECT_EQ(node.call({"DBSIZE"}).integer, 30);
}

TEST(sigint, stops_the_server_as_sigterm_does) { end_repeatedly("interval", SIGINT, 1); }

TEST(sigterm, loses_no_acknowledged_write) { end_repeatedly("interval", SIGTERM, 4); }

TEST(sigterm, waits_for_no_pause_no_fault_and_no_client) {
  test_node node;
  node.fill(1, mib);
  raw_client deaf = node.connect();
  deaf.send_bytes(repeated("GET key:0\n", 100));
  ASSERT_TRUE(node.has_parsed("get"));
  node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
  node.call({"SET", "last", "1"});
  node.call({"CLIENT", "PAUSE", "600000", "WRITE"});
  raw_client paused = node.connect();
  paused.send({"DEL", "last"});
  ASSERT_TRUE(node.has_parsed("del"));
  node.call({"FAULT", "STALL", "FOR", "600000"});

  EXPECT_EQ(node.stop(), 0);
  EXPECT_EQ(paused.read_until_closed(), "-CLUSTERDOWN The server is shutting down\r\n");
  node.restart();
  EXPECT_EQ(node.call({"GET", "last"}).text, "1");
}

TEST(start_up, answers_loading_or_the_value_but_never_that_a_key_is_absent) {
  test_node node;
  node.fill(30'000, 20);
  std::size_t loading = 0;
  for (int attempt = 0; attempt < 20 && loading == 0; ++attempt) {
    node.stop();
    node.launch();
    std::optional<raw_client> client;
    ASSERT_TRUE(local::eventually([&] {
      try {
        return client.emplace(node.address()).call({"SELECT", "0"}) == ok_reply;
      } catch (const std::exception&) {
        return false;
      }
    }));
    std::string reply;
    while ((reply = client->call({"GET", key_of(7)})).starts_with("-LOADING ")) {
      ASSERT_TRUE(has(reply, "% done"));
      ASSERT_TRUE(has(client->call({"INFO"}), "loading:"));
      ++loading;
    }
    ASSERT_EQ(reply, bulk(value_of(7, 20)));
  }
  EXPECT_GT(loading, 0U);
}

TEST(start_up, answers_loading_or_its_id_but_never_another) {
  test_node node;
  const std::string id = node.connect().call({"CLUSTER", "MYID"});
  for (int attempt = 0; attempt < 5; ++attempt) {
    node.stop();
    node.launch();
    std::string reply;
    for (const auto give_up = std::chrono::steady_clock::now() + 30s; !reply.starts_with('$');) {
      ASSERT_LT(std::chrono::steady_clock::now(), give_up) << reply;
      try {
        reply = raw_client(node.address()).call({"CLUSTER", "MYID"});
      } catch (const std::exception& not_listening) {
        reply = not_listening.what();
      }
    }
    ASSERT_EQ(reply, id);
  }
}

TEST(start_up, is_refused_for_a_directory_or_a_port_in_use) {
  test_node node;
  node.call({"SET", "a", "1"});
  const local::reserved_port free_port;
  for (const command_words& flags :
       {command_words{"--port", std::to_string(free_port.number())}, {"--check"}}) {
    const auto second = run_beside(node, flags);
    EXPECT_EQ(second.status, 1);
    EXPECT_TRUE(has(second.errors, "another process"));
  }
  const auto same_port = run_beside(node, {"--port", std::to_string(node.port())});
  EXPECT_EQ(same_port.status, 1);
  EXPECT_TRUE(has(same_port.errors, "cannot listen on " + node.address().to_string()));
  EXPECT_EQ(node.call({"GET", "a"}).text, "1");
}

TEST(start_up, listens_on_ipv6) {
  if (!has(local::read_file("/proc/net/if_inet6"), "00000001 01 80")) {
    GTEST_SKIP() << "this machine has no ::1";
  }
  test_node node;
  node.launch({"--bind", "::1"});
  ASSERT_TRUE(local::eventually(
      [&] { return local::admin(address("::1", node.port())).try_call({"PING"}).text == "PONG"; }));
  EXPECT_TRUE(has(raw_client({"::1", node.port()}).call({"CLIENT", "INFO"}), " addr=[::1]:"));
}

TEST(start_up, chooses_no_more_workers_than_a_small_store_has_room_for) {
  test_node node;
  const local::temporary_directory small;
  node.restart({"--dir", small.path(), "--capacity", "32MiB"});
  EXPECT_EQ(node.number("workers"), 1U);
  node.restart({"--dir", small.path()});
  EXPECT_EQ(node.number("workers"), 1U);
  node.kill();  // Before its directory goes.
}

TEST(a_damaged_value, fails_its_own_read_and_the_offline_check) {
  test_node node;
  const std::string value = value_of(1, 2 * kib);
  node.fill(200, 2 * kib);
  ASSERT_EQ(node.stop(), 0);
  const auto intact = run_beside(node, {"--check"});
  EXPECT_EQ(intact.status, 0);
  EXPECT_TRUE(has(intact.output, "no damage"));

  const auto file = node.directory() / "data" / "store";
  const std::size_t place = local::read_file(file).find(value);
  ASSERT_NE(place, std::string::npos);
  std::fstream(file, std::ios::in | std::ios::out).seekp(std::streamoff(place + kib)).put('!');
  EXPECT_EQ(run_beside(node, {"--check"}).status, 1);

  node.restart();
  raw_client client = node.connect();
  const auto replies = client.pipeline({{"GET", key_of(1)}, {"GET", key_of(2)}});
  EXPECT_TRUE(has(replies[0], "-IOERR "));
  EXPECT_EQ(replies[1], bulk(value_of(2, 2 * kib)));
}

}  // namespace
}  // namespace slotwise::test
