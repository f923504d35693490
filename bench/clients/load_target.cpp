// The client, and a bare connection, as targets of a load.
#include "clients/load_target.hpp"

#include <array>
#include <deque>

#include <asio/ip/tcp.hpp>
#include <asio/post.hpp>
#include <asio/write.hpp>

#include <slotwise/async_client.hpp>
#include <slotwise/local/failure.hpp>
#include <slotwise/resp/parser.hpp>
#include <slotwise/resp/writer.hpp>

namespace slotwise::bench {
namespace {

constexpr std::chrono::seconds value_lifetime = std::chrono::hours(1);

class client_target final : public load_target {
public:
  client_target(asio::io_context& loop, const options& settings)
      : db_(loop.get_executor(), settings) {
    std::optional<result<void>> connected;
    db_.async_connect([&](result<void> outcome) { connected = std::move(outcome); });
    while (!connected) loop.run_one();
    connected->value();
  }

  void get(std::string_view key, ticket call) override {
    db_.async_exec(cmd::get(key), [this, call](const result<std::optional<std::string>>& got) {
      got ? on_end(call, got->has_value(), {}) : on_end(call, false, got.error().message());
    });
  }

  void set(std::string_view key, std::string_view value, ticket call) override {
    db_.async_exec(cmd::set(key, value, value_lifetime), [this, call](const result<void>& done) {
      done ? on_end(call, true, {}) : on_end(call, false, done.error().message());
    });
  }

private:
  async_client db_;
};

class bare_target final : public load_target {
public:
  bare_target(asio::io_context& loop, const address& server) : socket_(loop) {
    socket_.connect({asio::ip::make_address(server.host), server.port});
    socket_.set_option(asio::ip::tcp::no_delay(true));
    await_replies();
  }

  void get(std::string_view key, ticket call) override { send({"GET", key}, call); }
  void set(std::string_view key, std::string_view value, ticket call) override {
    send({"SET", key, value, "EX", lifetime_}, call);
  }

private:
  // Like the client, it writes all that one turn of the loop has asked for at once.
  void send(std::initializer_list<std::string_view> words, ticket call) {
    if (unsent_.empty()) asio::post(socket_.get_executor(), [this] { flush(); });
    resp::append_command(unsent_, words);
    awaited_.push_back(call);
  }

  void flush() {
    asio::write(socket_, asio::buffer(unsent_));
    unsent_.clear();
  }

  void await_replies() {
    socket_.async_read_some(asio::buffer(buffer_), [this](asio::error_code lost, std::size_t size) {
      if (lost) throw local::failure("the proxy's connection failed: " + lost.message());
      std::string_view unread = received_.append(buffer_.data(), size);
      while (parser_.parse(unread) == resp::parser::status::complete) {
        const resp::view reply = parser_.message();
        const ticket call = awaited_.at(0);
        awaited_.pop_front();
        unread.remove_prefix(parser_.message_bytes());
        on_end(call, !reply.is_null(), reply.is_error() ? reply.text() : "");
      }
      received_.erase(0, received_.size() - unread.size());
      await_replies();
    });
  }

  const std::string lifetime_ = std::to_string(value_lifetime.count());
  asio::ip::tcp::socket socket_;
  std::string unsent_;
  std::deque<ticket> awaited_;
  std::array<char, std::size_t{64} << 10U> buffer_{};
  std::string received_;
  resp::parser parser_;
};

}  // namespace

std::unique_ptr<load_target> through_slotwise(asio::io_context& loop, const options& settings) {
  return std::make_unique<client_target>(loop, settings);
}

std::unique_ptr<load_target> on_bare_connection(asio::io_context& loop, const address& server) {
  return std::make_unique<bare_target>(loop, server);
}

}  // namespace slotwise::bench
