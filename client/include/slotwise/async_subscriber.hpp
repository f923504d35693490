// Listening to channels with the asynchronous client.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <asio/any_io_executor.hpp>
#include <asio/async_result.hpp>

#include <slotwise/async_client.hpp>
#include <slotwise/message.hpp>

namespace slotwise {

namespace core {
class message_queue;
}

/// What `subscriber` is to `client`: a set of topics that stay subscribed, and the queue of their
/// messages. Its operations follow the rules of async_client's. It may outlive its client, but not
/// the executor's context.
class async_subscriber {
public:
  using executor_type = asio::any_io_executor;

  /// Does no I/O.
  explicit async_subscriber(async_client& db, const subscriber_options& limits = {});

  /// A subscriber that was moved from may only be assigned to or destroyed.
  async_subscriber(async_subscriber&&) noexcept = default;
  async_subscriber& operator=(async_subscriber&&) noexcept;
  async_subscriber(const async_subscriber&) = delete;
  async_subscriber& operator=(const async_subscriber&) = delete;

  /// Closes.
  ~async_subscriber();

  executor_type get_executor() const noexcept { return detail::executor_of(*driver_); }

  /// Completes with `result<void>` once the servers have confirmed. An error is that of the first
  /// topic that failed, and the others stand. So do those confirmed before a cancellation.
  template <class Token>
  auto async_subscribe(std::vector<topic> several, Token&& token) {
    return async_change(&async_subscriber::join, std::move(several), std::forward<Token>(token));
  }
  template <class Token>
  auto async_subscribe(const topic& one, Token&& token) {
    return async_subscribe(std::vector(1, one), std::forward<Token>(token));
  }

  /// Completes with `result<void>` once no more of their messages are queued. Waits for no server.
  template <class Token>
  auto async_unsubscribe(std::vector<topic> several, Token&& token) {
    return async_change(&async_subscriber::leave, std::move(several), std::forward<Token>(token));
  }
  template <class Token>
  auto async_unsubscribe(const topic& one, Token&& token) {
    return async_unsubscribe(std::vector(1, one), std::forward<Token>(token));
  }

  /// Completes with `result<message>`: a message, or a notice of a gap. It has no deadline, and
  /// cancelling it loses no message. Once the subscriber or its client is closed, gives what is
  /// still queued, and then `errc::closed`.
  template <class Token>
  auto async_receive(Token&& token) {
    return asio::async_initiate<Token, void(result<message>)>(
        [this](auto handler) {
          using operation = detail::waiter_operation<message, decltype(handler)>;
          receive(operation::make(driver_, std::move(handler)));
        },
        token);
  }

  /// Takes a message only if one is waiting.
  std::optional<message> try_receive();

  /// Leaves every topic, and ends the operations under way.
  void close();

private:
  using change = void (async_subscriber::*)(std::vector<topic>, detail::milestone&);

  template <class Token>
  auto async_change(change how, std::vector<topic> topics, Token&& token) {
    return asio::async_initiate<Token, void(result<void>)>(
        [this, how](auto handler, std::vector<topic> which) {
          using operation = detail::waiter_operation<void, decltype(handler)>;
          (this->*how)(std::move(which), operation::make(driver_, std::move(handler)));
        },
        token, std::move(topics));
  }

  void join(std::vector<topic> topics, detail::milestone& done);
  void leave(std::vector<topic> topics, detail::milestone& done);
  void receive(detail::waiter<message>& next);

  std::shared_ptr<net::driver> driver_;
  std::shared_ptr<core::message_queue> queue_;
};

}  // namespace slotwise
