// What clients see of a shard with replicas: reads, redirects, roles, lag and WAIT.
#include "server/replication/file_shard.hpp"
#include "support/test_client.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

using a_replica = file_shard;

TEST_F(a_replica, serves_reads_after_readonly_and_sends_all_else_to_its_primary) {
  start_all(2);
  node(0).call({"SET", "a", "1"});
  ASSERT_TRUE(catches_up(1));
  const std::string moved = "-MOVED 15495 " + address_of(0).to_string() + "\r\n";
  const std::string read_only = "-READONLY You can't write against a read only replica.\r\n";
  const std::vector<std::pair<command_words, std::string_view>> script = {
      {{"GET", "a"}, moved},      {{"DBSIZE"}, ":1\r\n"},
      {{"READONLY"}, ok_reply},   {{"GET", "a"}, "$1\r\n1\r\n"},
      {{"SET", "a", "2"}, moved}, {{"GETEX", "a", "EX", "1"}, moved},
      {{"FLUSHALL"}, read_only},  {{"KEYS", "*"}, "*1\r\n$1\r\na\r\n"},
      {{"READWRITE"}, ok_reply},  {{"GET", "a"}, moved},
      {{"READONLY"}, ok_reply},   {{"RESET"}, "+RESET\r\n"},
      {{"GET", "a"}, moved}};
  raw_client client = node(1).connect();
  for (const auto& [command, reply] : script) client.send(command);
  for (const auto& [command, reply] : script) EXPECT_EQ(client.read(), reply) << command.front();
  EXPECT_TRUE(has(client.call({"WAIT", "0", "0"}), "-ERR WAIT cannot be used with replica"));
}

TEST_F(a_replica, gets_a_scripts_writes_and_runs_scripts_until_they_write) {
  start_all(2);
  const std::string read = "return redis.call('get', 'a')";
  const std::string write = "return redis.pcall('incr', 'a')";
  ASSERT_EQ(node(0).call({"EVAL", write, "0"}).integer, 1);
  ASSERT_EQ(node(0).call({"WAIT", "1", "0"}).integer, 1);
  ASSERT_TRUE(catches_up(1));
  const std::string moved = "-MOVED 15495 " + address_of(0).to_string() + "\r\n";
  EXPECT_EQ(node(1).connect().call({"EVAL_RO", read, "1", "a"}), moved);
  raw_client reader = reader_of(1);
  EXPECT_EQ(reader.call({"EVAL_RO", read, "1", "a"}), bulk("1"));
  EXPECT_EQ(reader.call({"EVAL", read, "0"}), bulk("1"));
  EXPECT_EQ(reader.call({"EVAL", write, "1", "a"}), moved);
  EXPECT_EQ(reader.call({"EVAL", write, "0"}), moved);
  for (const char* const declared : {"0", "1"}) {
    const auto in_transaction = [&](const std::string& script) {
      return reader.pipeline({{"MULTI"}, {"EVAL", script, declared, "a"}, {"EXEC"}}).back();
    };
    EXPECT_EQ(in_transaction(read), "*1\r\n" + bulk("1"));
    EXPECT_EQ(in_transaction(write), moved);
  }
  EXPECT_TRUE(has(reader.pipeline({{"MULTI"}, {"EVAL", read, "0"}, {"INCR", "a"}, {"EXEC"}}).back(),
                  "-EXECABORT "));
  EXPECT_EQ(reader.call({"GET", "a"}), bulk("1"));
}

TEST_F(a_replica, is_shown_by_both_ends_as_valkey_shows_one) {
  start_all(2);
  node(0).call({"SET", "a", "1"});
  ASSERT_EQ(node(0).call({"WAIT", "1", "0"}).integer, 1);
  const std::string offset = node(0).info("master_repl_offset");
  const std::string port = std::to_string(address_of(1).port);
  const std::string primary_id(40, 'a');
  EXPECT_EQ(node(0).connect().call({"ROLE"}), "*3\r\n" + bulk("master") + ':' + offset +
                                                  "\r\n*1\r\n*3\r\n" + bulk("127.0.0.1") +
                                                  bulk(port) + bulk(offset));
  ASSERT_TRUE(catches_up(1));
  EXPECT_EQ(node(1).connect().call({"ROLE"}), "*5\r\n" + bulk("slave") + bulk("127.0.0.1") +
                                                  integer_reply(address_of(0).port) +
                                                  bulk("connected") + ':' + offset + "\r\n");
  EXPECT_EQ(node(1).connect().call_parsed({"HELLO", "3"}).at("role").text, "replica");
  EXPECT_EQ(node(1).info("role"), "slave");
  EXPECT_EQ(node(0).info("connected_slaves"), "1");
  EXPECT_TRUE(has(node(0).info("slave0"), "port=" + port + ",state=online,offset=" + offset));

  for (const std::size_t number : {0U, 1U}) {
    raw_client client = node(number).connect();
    const auto slots = [&] { return client.call_parsed({"CLUSTER", "SLOTS"})[0]; };
    ASSERT_TRUE(local::eventually([&] { return slots().elements.size() == 4; }));
    EXPECT_EQ(slots()[3][1].integer, address_of(1).port);
    const raw_reply replica = client.call_parsed({"CLUSTER", "SHARDS"})[0].at("nodes")[1];
    EXPECT_EQ(replica.at("role").text, "replica");
    EXPECT_EQ(replica.at("health").text, "online");
    EXPECT_EQ(std::to_string(replica.at("replication-offset").integer), offset);
    const std::string line = client.call_parsed({"CLUSTER", "REPLICAS", primary_id})[0].text;
    EXPECT_TRUE(has(line, "slave " + primary_id + " 0 0 ") && line.ends_with(" connected")) << line;
    EXPECT_TRUE(has(client.call({"CLUSTER", "NODES"}), line + '\n'));
    EXPECT_TRUE(has(client.call({"CLUSTER", "INFO"}), "cluster_known_nodes:2\r\ncluster_size:1"));
    EXPECT_TRUE(has(client.call({"CLUSTER", "REPLICAS", std::string(40, 'b')}), "not a master"));
    EXPECT_TRUE(has(metrics_of(number), "slotwise_server_replication_in_sync{peer=\"" +
                                            address_of(1 - number).to_string() + "\"} 1\n"));
  }

  node(1).freeze();
  node(0).call({"SET", "a", std::string(10'000, 'x')});
  const std::string series = "_lag_bytes{peer=\"" + address_of(1).to_string() + "\"} 10";
  EXPECT_TRUE(local::eventually([&] { return static_cast<bool>(has(metrics_of(0), series)); }));
  EXPECT_TRUE(local::eventually([&] { return !has(node(0).info("slave0"), "lag_seconds=0.0"); }));
  node(1).kill();
  EXPECT_TRUE(local::eventually(
      [&] { return node(0).call({"CLUSTER", "SLOTS"})[0].elements.size() == 3; }));
  EXPECT_TRUE(has(node(0).call({"CLUSTER", "NODES"}).text, " slave,fail "));
}

TEST_F(a_replica, in_a_full_sync_says_so_and_is_not_ready_listed_or_counted) {
  start(0, {0}).fill(1000, 16 * kib);
  start(1, {0, 1}).call({"FAULT", "DISK-LATENCY", "300", "FOR", "600000"});
  reload(0, {0, 1});
  ASSERT_TRUE(shows(1, "master_sync_in_progress", "1"));
  raw_client reader = reader_of(1);
  for (const command_words& command : {command_words{"GET", key_of(1)}, {"SCAN", "0"}, {"PING"}}) {
    EXPECT_TRUE(has(reader.call(command), "-LOADING This replica is copying"));
  }
  EXPECT_EQ(http_get(node(1).metrics_address(), "/readyz").status, 503);
  EXPECT_EQ(node(1).call({"ROLE"})[3].text, "sync");
  EXPECT_EQ(node(0).call({"WAIT", "1", "20"}).integer, 0);
  for (const std::size_t number : {0U, 1U}) {
    EXPECT_EQ(node(number).call({"CLUSTER", "SLOTS"})[0].elements.size(), 3U);
  }

  node(1).call({"FAULT", "CLEAR"});
  EXPECT_EQ(node(0).call({"WAIT", "1", "0"}).integer, 1);
  ASSERT_TRUE(catches_up(1));
  EXPECT_EQ(reader.call({"GET", key_of(1)}), bulk(value_of(1, 16 * kib)));
  EXPECT_EQ(http_get(node(1).metrics_address(), "/readyz").status, 200);
}

TEST_F(a_replica, that_is_too_far_behind_is_avoided_by_our_client_until_it_has_caught_up) {
  local::relay& path = put_behind_relay(0);
  start_all(2, {.flags = {"--repl-max-lag", "1500ms"}});
  ASSERT_TRUE(local::eventually(
      [&] { return node(0).call({"CLUSTER", "SLOTS"})[0].elements.size() == 4; }));
  options settings = patient_options("valkey://" + address_of(0).to_string() + "?read=replica");
  settings.stall_after = 500ms;  // Also the time between its probes.
  settings.refresh_min_interval = 1h;
  test_client db = test_client::connect(client_kind::async, settings).value();
  const auto reads_at_replica = [&] { return db.stats_of(address_of(1)).count(outcome::ok); };

  path.set_black_hole(true);
  node(0).call({"SET", "a", "new"});
  ASSERT_TRUE(shows(1, "slave_in_sync", "0"));
  EXPECT_TRUE(has(reader_of(1).call({"GET", "a"}), "-MASTERDOWN "));
  node(1).call({"CONFIG", "RESETSTAT"});
  for (int n = 0; n < 50; ++n) EXPECT_EQ(db.get("a").value(), "new");
  EXPECT_TRUE(has(node(1).info("cmdstat_get"), "rejected_calls=1,"));
  EXPECT_EQ(reads_at_replica(), 0U);

  path.set_black_hole(false);
  EXPECT_TRUE(
      local::eventually([&] { return db.get("a").value() == "new" && reads_at_replica() > 0; }));
}

class waiting : public file_shard {
protected:
  /// Its WAIT for one replica, without a timeout, is blocked.
  raw_client blocked_client() {
    raw_client client = node(0).connect();
    EXPECT_EQ(client.call({"INCR", "n"}).front(), ':');
    client.send({"WAIT", "1", "0"});
    EXPECT_TRUE(shows(0, "blocked_clients", "1"));
    return client;
  }
};

TEST_F(waiting, checks_its_arguments_as_valkey_does) {
  raw_client client = start(0, {}).connect();
  EXPECT_EQ(client.call({"WAIT", "x", "0"}), "-ERR value is not an integer or out of range\r\n");
  EXPECT_EQ(client.call({"WAIT", "1", "0.5"}),
            "-ERR timeout is not an integer or out of range\r\n");
  EXPECT_EQ(client.call({"WAIT", "1", "-1"}), "-ERR timeout is negative\r\n");
  EXPECT_EQ(client.call({"WAIT", "1", "9223372036854775807"}), "-ERR timeout is out of range\r\n");
  EXPECT_EQ(client.call({"WAIT", "-1", "9000000000000000000"}), integer_reply(0));
  client.call({"SET", "a", "1"});
  EXPECT_EQ(client.call({"WAIT", "1", "5"}), integer_reply(0));
}

TEST_F(waiting, counts_the_replicas_that_have_all_of_the_clients_writes) {
  start_all(3);
  raw_client client = node(0).connect();
  raw_client reader = reader_of(2);
  for (std::size_t n = 0; n < 30; ++n) {
    const auto replies = client.pipeline(
        {{"SET", key_of(n), "1"}, {"SET", key_of(n + 100), "2"}, {"WAIT", "2", "0"}});
    ASSERT_EQ(replies.back(), integer_reply(2));
    EXPECT_EQ(reader.call({"GET", key_of(n)}) + reader.call({"GET", key_of(n + 100)}),
              bulk("1") + bulk("2"));
  }

  node(2).freeze();
  raw_client other = node(0).connect();
  other.call({"FLUSHALL"});
  EXPECT_EQ(other.call({"WAIT", "1", "0"}), integer_reply(1));
  EXPECT_EQ(other.call({"WAIT", "2", "30"}), integer_reply(1));
  EXPECT_EQ(client.call({"WAIT", "2", "0"}), integer_reply(2));  // It has written nothing since.
  other.send({"WAIT", "2", "0"});
  EXPECT_TRUE(shows(0, "blocked_clients", "1"));
  node(2).thaw();
  EXPECT_EQ(other.read(), integer_reply(2));
}

TEST_F(waiting, ends_when_the_client_leaves_or_the_node_stops) {
  start(0, {0});
  blocked_client();
  EXPECT_TRUE(shows(0, "blocked_clients", "0"));
  {
    raw_client talkative = blocked_client();
    talkative.send_bytes(repeated("PING\r\n", 12 * kib));  // More than the server reads ahead.
  }
  EXPECT_TRUE(shows(0, "connected_clients", "1"));

  raw_client client = blocked_client();
  EXPECT_EQ(node(0).stop(), 0);
  EXPECT_EQ(client.read(), integer_reply(0));
}

TEST_F(waiting, ends_with_a_demotion_and_confirms_no_write_of_an_earlier_term) {
  start_all(2);
  ASSERT_EQ(node(1).stop(), 0);
  raw_client client = blocked_client();
  reload(0, {1, 0});
  EXPECT_TRUE(has(client.read(), "-UNBLOCKED "));

  ASSERT_TRUE(shows(0, "repl_takes_writes", "0"));
  ASSERT_TRUE(node(0).logs("cannot be asked"));
  node(1).restart();
  reload(0, {0, 1});
  ASSERT_TRUE(catches_up(1));
  client.call({"SET", "later", "1"});
  EXPECT_EQ(client.call({"WAIT", "1", "0"}), integer_reply(0));
  EXPECT_EQ(client.call({"WAIT", "1", "0"}), integer_reply(0));
  client.call({"SET", "afresh", "1"});
  EXPECT_EQ(client.call({"WAIT", "1", "0"}), integer_reply(1));
}

}  // namespace
}  // namespace slotwise::test
