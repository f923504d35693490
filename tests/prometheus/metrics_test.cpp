// The three ways to publish metrics, fed with counters that the test sets by hand.
#include <gtest/gtest.h>

#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <slotwise/command.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/port.hpp>
#include <slotwise/local/wait.hpp>
#include <slotwise/prometheus.hpp>

#include "core/counters.hpp"
#include "core/near_cache.hpp"
#include "prometheus/metrics_page.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

/// The counters of a client that knows one node.
struct counters {
  std::shared_ptr<core::stats_registry> all = std::make_shared<core::stats_registry>(1);
  core::engine_counters& totals = all->engine(0);
  std::shared_ptr<core::node_counters> node;
  stats_source source = detail::access::make<stats_source>(all);

  explicit counters(const std::string& zone = "az-a") { replace_node("a", zone); }

  void replace_node(const std::string& host, const std::string& zone = "az-a") {
    const shard only{.primary = {.endpoint = {host, 1}, .zone = zone}, .slots = {{}}};
    node = std::make_shared<core::node_counters>();
    totals.list(std::make_shared<topology>(std::vector{only}), {node});
  }

  std::shared_ptr<metrics_collector> collector(const prometheus::Labels& labels = {}) const {
    return metrics_collector::create(source, labels).value();
  }
};

TEST(metrics_collector, publishes_each_counter_under_its_own_name) {
  counters client;
  core::node_counters& node = *client.node;
  core::engine_counters& totals = client.totals;
  const std::vector<std::pair<std::string, core::counter*>> expected = {
      {R"(requests_total{node="a:1",outcome="ok"})", &node.requests[0]},
      {R"(requests_total{node="a:1",outcome="refused"})", &node.requests[3]},
      {R"(requests_total{node="a:1",outcome="cancelled"})", &node.requests[5]},
      {R"(in_flight_requests{node="a:1"})", &node.in_flight},
      {R"(queued_requests{node="a:1"})", &node.queued},
      {R"(queued_bytes{node="a:1"})", &node.queued_bytes},
      {R"(connections{node="a:1"})", &node.connections},
      {R"(dials_total{node="a:1"})", &node.dials},
      {"unrouted_requests_total", &totals.unrouted},
      {R"(redirects_total{kind="moved"})", &totals.moved},
      {R"(redirects_total{kind="ask"})", &totals.asked},
      {"retries_total", &totals.retries},
      {"retries_denied_total", &totals.retries_denied},
      {"rerouted_reads_total", &totals.rerouted_reads},
      {"hedges_total", &totals.hedges},
      {"hedges_won_total", &totals.hedges_won},
      {"refreshes_requested_total", &totals.refreshes_requested},
      {"refreshes_total", &totals.refreshes},
      {"topology_queries_total", &totals.topology_queries},
      {"pubsub_messages_total", &totals.messages},
      {"pubsub_dropped_messages_total", &totals.messages_dropped},
      {"pubsub_interruptions_total", &totals.interruptions},
      {"pubsub_topics", &totals.topics},
      {"pubsub_interrupted_topics", &totals.interrupted_topics},
      {R"(reads_total{locality="local"})", &totals.traffic[0].reads},
      {R"(sent_bytes_total{locality="cross_zone"})", &totals.traffic[1].sent_bytes},
      {R"(received_bytes_total{locality="unknown"})", &totals.traffic[2].received_bytes},
  };
  std::uint64_t distinct = 0;
  for (const auto& [name, counter] : expected) counter->set(++distinct);
  node.state = node_state::suspect;

  const metrics_page page(*client.collector());
  for (const auto& [name, counter] : expected) EXPECT_EQ(page[name], counter->get()) << name;
  EXPECT_EQ(page[R"(node_info{node="a:1",role="primary",shard="0",zone="az-a"})"], 1);
  EXPECT_EQ(page[R"(breaker_state{node="a:1",state="suspect"})"], 1);
  EXPECT_EQ(page[R"(breaker_state{node="a:1",state="healthy"})"], 0);
  EXPECT_EQ(page.objections(), "");
}

TEST(metrics_collector, publishes_the_near_cache) {
  const auto all = std::make_shared<core::stats_registry>(1, 1 << 20);
  core::near_cache& cache = *all->cache();
  for (const char* letter : {"a", "b", "c", "d"}) {
    const resp::token null;
    cache.store(core::cache_entry::make(
        letter, {&null, ""},
        {std::make_shared<core::cache_source>("a:1"), cache.stamp(letter, {}).value()}));
    cache.count_miss();
  }
  cache.invalidate("a");
  cache.count_join();
  cache.count_join();

  const metrics_page page(
      *metrics_collector::create(detail::access::make<stats_source>(all)).value());
  EXPECT_EQ(page[R"(cache_reads_total{outcome="hit"})"], 0);
  EXPECT_EQ(page["cache_invalidations_total"], 1);
  EXPECT_EQ(page["cache_joined_reads_total"], 2);
  EXPECT_EQ(page["cache_entries"], 3);
  EXPECT_EQ(page[R"(cache_reads_total{outcome="miss"})"], 4);
  EXPECT_EQ(page["cache_bytes"], cache.read_stats().bytes);
}

TEST(metrics_collector, has_a_cumulative_histogram_that_resolves_microseconds) {
  counters client;
  for (const auto time : {9us, 20us, 30'000'000us}) client.node->add_latency(time);
  const auto families = client.collector()->Collect();
  const auto family = std::ranges::find(families, "slotwise_client_request_duration_seconds",
                                        &prometheus::MetricFamily::name);
  ASSERT_NE(family, families.end());
  const auto& latency = family->metric.at(0).histogram;
  EXPECT_EQ(latency.bucket.at(0).upper_bound, 10e-6);
  EXPECT_EQ(latency.bucket.at(0).cumulative_count, 1U);
  EXPECT_EQ(latency.bucket.at(1).cumulative_count, 2U);
  EXPECT_EQ(latency.bucket.rbegin()[1].cumulative_count, 2U);
  EXPECT_EQ(latency.bucket.back().cumulative_count, 3U);
  EXPECT_EQ(latency.sample_count, 3U);
  EXPECT_DOUBLE_EQ(latency.sample_sum, 30.000029);
}

TEST(metrics_collector, has_no_metric_that_the_reference_leaves_out) {
  const std::string reference = local::read_file(SLOTWISE_DOCS "/metrics.md");
  for (const auto& family : counters().collector()->Collect()) {
    EXPECT_NE(reference.find("| `" + family.name + "` |"), std::string::npos) << family.name;
  }
}

TEST(metrics_collector, keeps_a_servers_text_inside_its_label) {
  const std::vector<std::pair<std::string, std::string>> zones = {
      {"zürich-東-🌍", "zürich-東-🌍"},
      {"a\"} 1\nforged{b=\"\\", R"(a\"} 1\\x0aforged{b=\"\\)"},
      {"\x1b[2J\xc2\x9b", R"(\\x1b[2J\\xc2\\x9b)"},
      {"latin\xfc", R"(latin\\xfc)"},
      {"cut\xe6\x9d", R"(cut\\xe6\\x9d)"},
      {"\xc0\xaf\xed\xa0\x80", R"(\\xc0\\xaf\\xed\\xa0\\x80)"},  // Overlong, and a surrogate.
      {"\xf4\x90\x80\x80", R"(\\xf4\\x90\\x80\\x80)"},           // Beyond Unicode.
  };
  for (const auto& [zone, label] : zones) {
    const metrics_page page(*counters(zone).collector());
    EXPECT_EQ(page[R"(node_info{node="a:1",role="primary",shard="0",zone=")" + label + "\"}"], 1)
        << label;
    EXPECT_EQ(page.objections(), "");
  }
}

TEST(metrics_collector, tells_clients_apart_by_their_labels) {
  const counters first;
  const counters second;
  second.totals.retries.set(2);
  const auto both = first.collector({{"cluster", "one"}});
  both->add(second.source, {{"cluster", "two"}}).value();

  const metrics_page page(*both);
  EXPECT_EQ(page[R"(retries_total{cluster="one"})"], 0);
  EXPECT_EQ(page[R"(retries_total{cluster="two"})"], 2);
  EXPECT_EQ(page.objections(), "");

  EXPECT_TRUE(both->remove({{"cluster", "one"}}));
  EXPECT_FALSE(both->remove({{"cluster", "one"}}));
  EXPECT_FALSE(metrics_page(*both).mentions("\"one\""));
}

TEST(metrics_collector, refuses_labels_that_would_spoil_the_page) {
  const counters client;
  const auto collector = client.collector();
  EXPECT_FALSE(collector->add(client.source));
  EXPECT_FALSE(collector->add(client.source, {{"cluster", ""}}));
  for (const char* name : {"zone", "le", "", "1st", "a-b", "a:b", "__name__"}) {
    EXPECT_FALSE(collector->add(client.source, {{name, "x"}})) << name;
  }
}

TEST(metrics_server, serves_the_clients_and_the_applications_metrics_until_it_is_destroyed) {
  const counters client;
  const local::reserved_port port;
  {
    const auto server = metrics_server::start(port.address().to_string(), client.source).value();
    const auto own = std::make_shared<prometheus::Registry>();
    prometheus::BuildGauge().Name("app_ready").Help("Ready.").Register(*own).Add({}).Set(1);
    server.exposer().RegisterCollectable(own);
    client.totals.hedges.set(7);

    const auto page = metrics_page::scrape(server.port());
    EXPECT_EQ(page["hedges_total"], 7);
    EXPECT_TRUE(page.mentions("\napp_ready 1\n"));
    EXPECT_EQ(page.objections(), "");
  }
  EXPECT_THROW(metrics_page::scrape(port.number()), std::runtime_error);
}

TEST(metrics_server, reports_a_busy_port_or_a_wrong_address) {
  const counters client;
  const auto first = metrics_server::start("127.0.0.1:0", client.source).value();
  const std::string taken = "127.0.0.1:" + std::to_string(first.port());
  const error busy = metrics_server::start(taken, client.source).error();
  EXPECT_EQ(busy.kind(), errc::unavailable);
  EXPECT_NE(busy.message().find(taken + "': the port is in use"), std::string::npos) << busy;

  for (const char* wrong : {"", "127.0.0.1", "127.0.0.1:70000", "127.0.0.1:0s"}) {
    EXPECT_EQ(metrics_server::start(wrong, client.source).error().kind(), errc::invalid_options);
  }
}

class mirror : public ::testing::Test {
protected:
  metrics_page page() const { return metrics_page(*registry); }

  counters client;
  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  std::shared_ptr<metrics_collector> collector = client.collector();
};

TEST_F(mirror, shows_what_the_collector_does_as_values_rise_and_fall) {
  auto copy = metrics_mirror::start(registry, collector, 1h).value();
  EXPECT_EQ(page().series(), metrics_page(*collector).series());
  for (const std::uint64_t queued : {5, 2}) {
    client.node->queued.set(queued);
    client.node->requests[0].add(3);
    client.node->add_latency(250ms * queued);
    copy.update();
    EXPECT_EQ(page().series(), metrics_page(*collector).series());
  }
  EXPECT_EQ(page()[R"(request_duration_seconds_sum{node="a:1"})"], 1.75);
  EXPECT_EQ(page().objections(), "");
}

TEST_F(mirror, drops_a_departed_node_and_starts_a_returned_one_from_zero) {
  client.node->dials.set(9);
  client.node->add_latency(1ms);
  auto copy = metrics_mirror::start(registry, collector, 1h).value();
  client.replace_node("a");
  copy.update();
  EXPECT_EQ(page()[R"(dials_total{node="a:1"})"], 0);
  EXPECT_EQ(page()[R"(request_duration_seconds_count{node="a:1"})"], 0);

  client.replace_node("b");
  copy.update();
  EXPECT_FALSE(page().mentions("a:1"));
  EXPECT_TRUE(page().mentions("b:1"));
}

TEST_F(mirror, renews_itself_and_leaves_nothing_behind) {
  {
    const auto copy = metrics_mirror::start(registry, collector, 1ms).value();
    client.totals.retries.set(4);
    EXPECT_TRUE(local::eventually([&] { return page()["retries_total"] == 4; }));
  }
  EXPECT_TRUE(page().series().empty());
}

TEST_F(mirror, shares_a_registry_only_with_one_that_has_other_labels) {
  const auto first = metrics_mirror::start(registry, collector, 1h).value();
  const auto before = page().series();
  EXPECT_FALSE(metrics_mirror::start(registry, collector));
  EXPECT_EQ(page().series(), before);

  const auto second = metrics_mirror::start(registry, client.collector({{"cluster", "two"}}));
  EXPECT_EQ(page().series().size(), 2 * before.size());
  EXPECT_EQ(page().objections(), "");
}

TEST_F(mirror, refuses_a_registry_that_uses_a_name_for_something_else) {
  prometheus::BuildGauge().Name("slotwise_client_retries_total").Register(*registry);
  EXPECT_FALSE(metrics_mirror::start(registry, collector));
  EXPECT_TRUE(page().series().empty());
}

}  // namespace
}  // namespace slotwise::test
