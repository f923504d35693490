// As much of HTTP as scrapers and probes need: one GET or HEAD on each connection.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/address.hpp>

namespace slotwise::server {

struct http_reply {
  std::string_view status = "200 OK";
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
};

struct http_route {
  std::string_view path;
  std::function<http_reply()> answer;
  bool may_block = false;  ///< Runs on a second thread, so that other routes are not held up.
};

/// Serves from threads of its own. A connection costs no thread, unlike in prometheus-cpp's server,
/// so that a few silent peers cannot make a healthy node fail its probes.
class http_server {
public:
  static constexpr std::size_t max_connections = 64;  ///< The oldest makes room for one more.
  static constexpr std::size_t max_request_bytes = 8192;
  static constexpr std::size_t max_blocked_requests = 16;
  static constexpr std::chrono::seconds connection_lifetime{10};

  /// `place` has an IP address. Throws `std::system_error` if it cannot listen there.
  http_server(const address& place, std::vector<http_route> routes);

  /// Waits for a route that is running.
  ~http_server();

private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace slotwise::server
