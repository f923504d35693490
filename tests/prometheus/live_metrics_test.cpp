// Scraping a client that works with a real cluster.
#include <thread>

#include <slotwise/client.hpp>
#include <slotwise/local/cluster.hpp>
#include <slotwise/local/wait.hpp>
#include <slotwise/prometheus.hpp>

#include "prometheus/metrics_page.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view key = "bar";  // In the first shard.

class live_metrics : public needs_engine {
protected:
  /// Two shards, whose primaries are in az-a and az-b, seen from az-a.
  void start(const std::string& settings) {
    cluster.emplace(local::cluster_options{.node = {.engine = test_engine()}, .shards = 2});
    db = client::connect(cluster->url() + "?zone=az-a&connect_timeout=30s&zones=" +
                         cluster->zone_map() + '&' + settings)
             .value();
    server = metrics_server::start("127.0.0.1:0", db->stats()).value();
  }

  metrics_page scrape() const { return metrics_page::scrape(server->port()); }

  std::string node(std::size_t shard) const {
    return "node=\"" + cluster->primary(shard).address().to_string() + '"';
  }

  std::optional<local::cluster> cluster;
  std::optional<client> db;
  std::optional<metrics_server> server;
};

TEST_F(live_metrics, count_what_the_client_did) {
  start("timeout=30s");
  db->set(key, "text").value();
  ASSERT_FALSE(db->exec(cmd::incr(key)));
  for (int i = 0; i < 3; ++i) db->get(key).value();
  for (int i = 0; i < 2; ++i) db->get("foo").value();
  db->close();

  const metrics_page page = scrape();
  EXPECT_EQ(page["requests_total{" + node(0) + R"(,outcome="ok"})"], 4);
  EXPECT_EQ(page["requests_total{" + node(0) + R"(,outcome="server_error"})"], 1);
  EXPECT_EQ(page["request_duration_seconds_count{" + node(0) + '}'], 5);
  EXPECT_GT(page["request_duration_seconds_sum{" + node(0) + '}'], 0);
  EXPECT_EQ(page["node_info{" + node(1) + R"(,role="primary",shard="1",zone="az-b"})"], 1);
  EXPECT_EQ(page[R"(reads_total{locality="local"})"], 3);
  EXPECT_EQ(page[R"(reads_total{locality="cross_zone"})"], 2);
  EXPECT_GT(page[R"(received_bytes_total{locality="cross_zone"})"], 0);
  EXPECT_EQ(page.objections(), "");

  db.reset();
  EXPECT_EQ(scrape()[R"(reads_total{locality="local"})"], 3);
}

TEST_F(live_metrics, show_a_frozen_node_and_its_recovery) {
  start("timeout=300ms");
  ASSERT_TRUE(local::eventually([&] { return db->get(key).has_value(); }));
  cluster->primary(0).freeze();
  EXPECT_TRUE(local::eventually([&] {
    return !db->get(key) && scrape()["requests_total{" + node(0) + R"(,outcome="refused"})"] > 0 &&
           scrape()["breaker_state{" + node(0) + R"(,state="open"})"] == 1;
  }));
  EXPECT_GT(scrape()["requests_total{" + node(0) + R"(,outcome="timeout"})"], 0);

  cluster->primary(0).thaw();
  EXPECT_TRUE(local::eventually(
      [&] { return scrape()["breaker_state{" + node(0) + R"(,state="healthy"})"] == 1; }));
}

TEST_F(live_metrics, drop_a_departed_node_while_it_is_scraped_under_load) {
  start("timeout=30s&io_threads=2");
  const std::jthread load([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      EXPECT_TRUE(db->get(key));
      std::this_thread::sleep_for(1ms);
    }
  });
  const slot_range one_slot{slot_of(key), slot_of(key)};
  const std::size_t visitor = cluster->add_shard();
  const std::string label = node(visitor);
  cluster->migrate(one_slot, visitor);
  EXPECT_TRUE(local::eventually(
      [&] { return scrape()["requests_total{" + label + R"(,outcome="ok"})"] > 0; }));
  EXPECT_GT(scrape()[R"(redirects_total{kind="moved"})"], 0);

  cluster->migrate(one_slot, 0);
  EXPECT_TRUE(local::eventually([&] { return !scrape().mentions(label); }));
  EXPECT_TRUE(scrape().mentions(node(0)));
}

}  // namespace
}  // namespace slotwise::test
