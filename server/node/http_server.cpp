// The HTTP server's connections and limits.
#include "server/node/http_server.hpp"

#include <algorithm>
#include <list>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/read_until.hpp>
#include <asio/steady_timer.hpp>
#include <asio/thread_pool.hpp>
#include <asio/write.hpp>

namespace slotwise::server {
namespace {

using asio::ip::tcp;

struct http_connection {
  explicit http_connection(tcp::socket accepted)
      : socket(std::move(accepted)), deadline(socket.get_executor()) {}

  tcp::socket socket;
  asio::steady_timer deadline;
  std::string bytes;  ///< The request, and then the response.
};

using connection_handle = std::shared_ptr<http_connection>;

http_reply answer_of(const http_route& route) try {
  return route.answer();
} catch (const std::exception& failure) {
  return {"500 Internal Server Error", std::string(failure.what()) + '\n'};
}

}  // namespace

class http_server::loop {
public:
  loop(const address& place, std::vector<http_route> routes)
      : routes_(std::move(routes)),
        acceptor_(io_, tcp::endpoint(asio::ip::make_address(place.host), place.port)) {
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~loop() {
    io_.stop();
    thread_.join();
    blocking_.stop();
    blocking_.join();
  }

private:
  void accept() {
    acceptor_.async_accept([this](std::error_code failure, tcp::socket socket) {
      if (!failure) open(std::make_shared<http_connection>(std::move(socket)));
      // When descriptors have run out, trying again at once would only spin.
      retry_.expires_after(std::chrono::milliseconds(failure ? 100 : 0));
      retry_.async_wait([this](std::error_code) { accept(); });
    });
  }

  void open(const connection_handle& peer) {
    if (open_.size() == max_connections) close(connection_handle(open_.front()));
    open_.push_back(peer);
    peer->deadline.expires_after(connection_lifetime);
    peer->deadline.async_wait([this, peer](std::error_code) { close(peer); });
    asio::async_read_until(peer->socket, asio::dynamic_buffer(peer->bytes, max_request_bytes),
                           "\r\n\r\n", [this, peer](std::error_code failure, std::size_t) {
                             if (!failure) return route(peer);
                             if (failure != asio::error::not_found) return close(peer);
                             respond(peer, {"431 Request Header Fields Too Large", "too long\n"});
                           });
  }

  void close(const connection_handle& peer) {
    std::error_code ignored;
    peer->socket.close(ignored);
    peer->deadline.cancel();
    open_.remove(peer);
  }

  void route(const connection_handle& peer) {
    std::string_view path = peer->bytes;
    if (!path.starts_with("GET ") && !path.starts_with("HEAD ")) {
      return respond(peer, {"405 Method Not Allowed", "use GET\n"});
    }
    path.remove_prefix(path.find(' ') + 1);
    path = path.substr(0, path.find_first_of(" ?\r"));

    const auto found = std::ranges::find(routes_, path, &http_route::path);
    if (found == routes_.end()) {
      std::string known = "try";
      for (const http_route& each : routes_) known.append(" ").append(each.path);
      return respond(peer, {"404 Not Found", known + '\n'});
    }
    if (!found->may_block) return respond(peer, answer_of(*found));
    if (blocked_ == max_blocked_requests) {
      return respond(peer, {"503 Service Unavailable", "too many requests are waiting\n"});
    }
    ++blocked_;
    asio::post(blocking_, [this, peer, found] {
      asio::post(io_, [this, peer, reply = answer_of(*found)] {
        --blocked_;
        respond(peer, reply);
      });
    });
  }

  void respond(const connection_handle& peer, const http_reply& reply) {
    peer->bytes = fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\n"
        "Connection: close\r\n\r\n{}",
        reply.status, reply.content_type, reply.body.size(),
        peer->bytes.starts_with("HEAD ") ? "" : reply.body);
    asio::async_write(peer->socket, asio::buffer(peer->bytes),
                      [this, peer](std::error_code failure, std::size_t) {
                        peer->socket.shutdown(tcp::socket::shutdown_send, failure);
                        drain(peer);
                      });
  }

  /// Closing with bytes unread would reset the connection, and could lose the response.
  void drain(const connection_handle& peer) {
    peer->socket.async_read_some(asio::buffer(peer->bytes),
                                 [this, peer](std::error_code failure, std::size_t) {
                                   failure ? close(peer) : drain(peer);
                                 });
  }

  std::vector<http_route> routes_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  asio::steady_timer retry_{io_};
  std::list<connection_handle> open_;  ///< The oldest comes first.
  std::size_t blocked_ = 0;
  asio::thread_pool blocking_{1};
  std::thread thread_;
};

http_server::http_server(const address& place, std::vector<http_route> routes)
    : loop_(std::make_unique<loop>(place, std::move(routes))) {}

http_server::~http_server() = default;

}  // namespace slotwise::server
