// A real server's metrics and probes, and the faults that they must outlast.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <sstream>

#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>

#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class a_watched_node : public ::testing::Test {
protected:
  http_response get(std::string_view path) const { return http_get(node.metrics_address(), path); }

  /// `series` is without the prefix. Throws if it is not there.
  double metric(const std::string& series) const {
    const std::string page = get("/metrics").body;
    const std::string start = "\nslotwise_server_" + series + ' ';
    return std::stod(page.substr(page.find(start)).substr(start.size()));
  }

  local::server node{
      {.engine = our_engine(), .zone = "z\"ü\\", .flags = {"--enable-faults", "--workers", "2"}}};
  raw_client client{node.address()};
};

TEST_F(a_watched_node, its_metrics_count_what_happened) {
  node.call({"CONFIG", "RESETSTAT"});
  client.pipeline({{"SET", "a", "x"},
                   {"SET", "b", "y", "EX", "100"},
                   {"INCR", "a"},
                   {"INCR"},
                   {"SET", "c", "z", "PX", "1"}});
  EXPECT_EQ(metric(R"(commands_total{command="set",outcome="ok"})"), 3);
  EXPECT_EQ(metric(R"(commands_total{command="incr",outcome="ok"})"), 0);
  EXPECT_EQ(metric(R"(commands_total{command="incr",outcome="error"})"), 1);
  EXPECT_EQ(metric(R"(commands_total{command="incr",outcome="rejected"})"), 1);
  EXPECT_EQ(metric(R"(errors_total{code="ERR"})"), 2);
  EXPECT_EQ(metric(R"(command_duration_seconds_bucket{le="+Inf"})"), 5);
  EXPECT_EQ(metric("clients"), 2);
  EXPECT_GT(metric("network_received_bytes_total"), 100);
  EXPECT_GT(metric("index_bytes"), 0);
  EXPECT_TRUE(local::eventually([&] { return metric("expired_keys_total") == 1; }));
  EXPECT_EQ(metric("keys"), 2);
  EXPECT_EQ(metric("expiring_keys"), 1);
  EXPECT_TRUE(local::eventually([&] { return metric("device_syncs_total") > 0; }));
  EXPECT_GT(metric("device_written_bytes_total"), metric("payload_bytes_total"));
  EXPECT_EQ(metric("pubsub_subscribers"), 0);
  EXPECT_EQ(metric("pubsub_link_dropped_bytes_total"), 0);
  EXPECT_EQ(metric(R"(state{state="serving"})"), 1);
  EXPECT_EQ(metric("loading_progress_ratio"), 1);
  EXPECT_EQ(get("/readyz").status, 200);
}

TEST_F(a_watched_node, its_info_metric_names_it_as_clients_do) {
  EXPECT_THAT(get("/metrics").body,
              HasSubstr("node_id=\"" + node.call({"CLUSTER", "MYID"}).text + "\",node=\"" +
                        node.address().to_string() + "\",shard_id=\"" +
                        node.call({"CLUSTER", "MYSHARDID"}).text + '"'));
}

TEST_F(a_watched_node, every_metric_is_documented_and_passes_promtool) {
  client.call({"INCR"});
  const std::string page = get("/metrics").body;
  const std::string reference = local::read_file(SLOTWISE_DOCS "/metrics.md");
  std::istringstream words(page);
  int families = 0;
  for (std::string word, name, type; words >> word;) {
    if (word != "TYPE") continue;
    words >> name >> type;
    EXPECT_NE(reference.find("| `" + name + "` | " + type + " |"), std::string::npos) << name;
    ++families;
  }
  EXPECT_GT(families, 40);

  if (!local::find_program("promtool")) return go_without("promtool is not installed");
  const auto file = node.directory() / "metrics";
  local::write_file(file, page);
  const auto checked = local::run({.arguments = {"promtool", "check", "metrics"}, .input = file});
  EXPECT_EQ(checked.status, 0) << checked.output << checked.errors;
}

TEST_F(a_watched_node, is_not_ready_once_a_write_to_its_device_has_failed) {
  // Above the log's size, and below the offset of any segment.
  const rlimit small{8192, 8192};
  ASSERT_EQ(client.call({"SET", "a", "1"}), "+OK\r\n");
  ASSERT_EQ(::prlimit(node.pid(), RLIMIT_FSIZE, &small, nullptr), 0);
  ASSERT_TRUE(local::eventually([&] {
    client.call({"SET", "a", "2"});
    return get("/readyz").status == 503;
  }));
  EXPECT_THAT(get("/readyz").body, StartsWith("failed: "));
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_EQ(metric(R"(state{state="failed"})"), 1);
  EXPECT_THAT(node.info("failure"), HasSubstr("File too large"));
  EXPECT_EQ(node.info("aof_last_write_status"), "err");
}

TEST_F(a_watched_node, answers_probes_and_fault_commands_while_stalled) {
  EXPECT_EQ(node.call({"FAULT", "STALL", "FOR", "600000"}).text, "OK");
  client.send({"GET", "a"});
  EXPECT_EQ(metric(R"(fault_active{fault="stall"})"), 1);
  EXPECT_EQ(metric(R"(fault_active{fault="errors"})"), 0);
  EXPECT_EQ(get("/healthz").status, 200);
  EXPECT_EQ(client.try_read(50ms), std::nullopt);

  node.call({"FAULT", "CLEAR"});
  EXPECT_EQ(client.read(), "$-1\r\n");
  EXPECT_EQ(metric(R"(fault_active{fault="stall"})"), 0);
}

TEST_F(a_watched_node, lists_its_faults_until_they_end_by_themselves) {
  node.call({"fault", "errors", "100", "for", "600000"});
  EXPECT_THAT(client.call({"SET", "a", "1"}), StartsWith("-ERR injected fault"));
  const raw_reply listed = client.call_parsed({"FAULT", "LIST"});
  ASSERT_EQ(listed.elements.size(), 1U);
  EXPECT_EQ(listed[0].at("fault").text, "errors");
  EXPECT_EQ(listed[0].at("amount").integer, 100);
  EXPECT_GT(listed[0].at("remaining-ms").integer, 0);

  node.call({"FAULT", "ERRORS", "100", "FOR", "30"});
  node.call({"FAULT", "LATENCY", "5", "FOR", "30"});
  node.call({"FAULT", "DISK-LATENCY", "5", "FOR", "30"});
  node.call({"FAULT", "STALL", "FOR", "30"});
  EXPECT_TRUE(local::eventually([&] { return client.call({"FAULT", "LIST"}) == "*0\r\n"; }));
  EXPECT_EQ(client.call({"GET", "a"}), "$-1\r\n");
}

TEST_F(a_watched_node, takes_no_fault_beyond_its_limits_or_without_the_flag) {
  const std::vector<std::pair<command_words, std::string>> mistakes = {
      {{"FAULT", "STALL", "FOR", "600001"},
       "duration in ms must be a whole number from 1 to 600000"},
      {{"FAULT", "STALL", "FOR", "5s"}, "duration in ms"},
      {{"FAULT", "STALL"}, "wrong number of arguments"},
      {{"FAULT", "LATENCY", "60001", "FOR", "1"},
       "latency in ms must be a whole number from 1 to 60000"},
      {{"FAULT", "ERRORS", "101", "FOR", "1"}, "percentage must be a whole number from 1 to 100"},
      {{"FAULT", "ERRORS", "1", "IN", "1"}, "Try FAULT HELP"},
  };
  for (const auto& [command, cause] : mistakes) EXPECT_THAT(client.call(command), HasSubstr(cause));
  EXPECT_EQ(client.call({"FAULT", "LIST"}), "*0\r\n");

  node.restart({"--enable-faults=off"});
  EXPECT_THAT(node.try_call({"FAULT", "STALL", "FOR", "600000"}).text,
              HasSubstr("--enable-faults"));
  EXPECT_EQ(node.call({"PING"}).text, "PONG");
}

}  // namespace
}  // namespace slotwise::test
