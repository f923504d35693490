// The metrics port's limits, and its probes in states that a real process leaves too quickly.
#include <gmock/gmock.h>

#include <future>
#include <list>

#include <slotwise/local/port.hpp>

#include "server/node/metrics_endpoint.hpp"
#include "support/raw_client.hpp"

namespace slotwise::server {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct no_workers final : worker_set {
  bool visit_all(const std::function<void(worker_view&)>&) override { return false; }
};

class metrics_port : public ::testing::Test {
protected:
  std::string response_to(const std::string& request) {
    test::raw_client client(port.address());
    client.send_bytes(request);
    return client.read_until_closed();
  }

  local::reserved_port port;
  node_state node{{.metrics_port = port.number()}};
  no_workers workers;
  metrics_endpoint endpoint{node, workers, {}};
};

TEST_F(metrics_port, a_node_that_loads_or_stops_is_alive_but_not_ready) {
  for (const std::string state : {"loading", "stopping"}) {
    EXPECT_EQ(test::http_get(port.address(), "/healthz").status, 200);
    const test::http_response ready = test::http_get(port.address(), "/readyz?verbose");
    EXPECT_EQ(ready.status, 503);
    EXPECT_THAT(ready.body, StartsWith(state));
    EXPECT_THAT(test::http_get(port.address(), "/metrics").body,
                HasSubstr("slotwise_server_state{state=\"" + state + "\"} 1"));
    node.request_shutdown("the test");
  }
}

TEST_F(metrics_port, other_requests_get_their_status) {
  EXPECT_THAT(response_to("HEAD /healthz HTTP/1.0\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 200"), EndsWith("\r\n\r\n")));
  EXPECT_THAT(response_to("GET / HTTP/1.1\r\n\r\n"),
              AllOf(StartsWith("HTTP/1.1 404"), HasSubstr("/metrics")));
  EXPECT_THAT(response_to("POST /metrics HTTP/1.1\r\n\r\nbody"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(response_to("\r\n\r\n"), StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(response_to("GET /" + std::string(20'000, 'a')), StartsWith("HTTP/1.1 431"));
}

TEST_F(metrics_port, silent_peers_do_not_keep_a_probe_out) {
  std::list<test::raw_client> silent;
  for (std::size_t i = 0; i < 2 * http_server::max_connections; ++i) {
    silent.emplace_back(port.address()).send_bytes("GET /met");
  }
  EXPECT_EQ(test::http_get(port.address(), "/healthz").status, 200);
  silent.front().patience = http_server::connection_lifetime / 2;
  EXPECT_TRUE(silent.front().closes());
}

TEST_F(metrics_port, a_busy_port_is_named) {
  EXPECT_THAT([&] { const metrics_endpoint second(node, workers, {}); },
              ::testing::ThrowsMessage<std::runtime_error>(
                  HasSubstr(port.address().to_string() + ": Address already in use")));
}

TEST(http_server, a_route_that_blocks_holds_up_no_other) {
  const local::reserved_port port;
  std::promise<void> entered;
  std::promise<void> released;
  const auto slow = [&] {
    entered.set_value();
    released.get_future().wait();
    return http_reply{.body = "late"};
  };
  const http_server server(port.address(),
                           {{"/slow", slow, true}, {"/quick", [] { return http_reply{}; }}});
  test::raw_client waiting(port.address());
  waiting.send_bytes("GET /slow HTTP/1.1\r\n\r\n");
  entered.get_future().wait();
  EXPECT_NO_THROW(EXPECT_EQ(test::http_get(port.address(), "/quick").status, 200));
  released.set_value();
  EXPECT_THAT(waiting.read_until_closed(), EndsWith("late"));
}

}  // namespace
}  // namespace slotwise::server
