// Waits for the async subscriber's operations, which its client's thread completes.
#include "integration/test_subscriber.hpp"

#include <slotwise/async_subscriber.hpp>

#include <asio/use_future.hpp>

#include <utility>

namespace slotwise::test {

test_subscriber::test_subscriber(test_client& db, const subscriber_options& limits) {
  if (db.as_blocking() != nullptr) {
    blocking_.emplace(*db.as_blocking(), limits);
  } else {
    async_ = std::make_shared<async_subscriber>(*db.as_async(), limits);
  }
}

result<void> test_subscriber::subscribe(std::vector<topic> topics) {
  return blocking_ ? blocking_->subscribe(std::move(topics))
                   : async_->async_subscribe(std::move(topics), asio::use_future).get();
}

result<void> test_subscriber::unsubscribe(std::vector<topic> topics) {
  return blocking_ ? blocking_->unsubscribe(std::move(topics))
                   : async_->async_unsubscribe(std::move(topics), asio::use_future).get();
}

result<message> test_subscriber::receive() {
  constexpr std::chrono::seconds limit(30);
  if (blocking_) return blocking_->receive(limit);
  auto next = async_->async_receive(asio::use_future);
  if (next.wait_for(limit) == std::future_status::ready) return next.get();
  return error(errc::timeout, "no message came");
}

std::optional<message> test_subscriber::try_receive() {
  return blocking_ ? blocking_->try_receive() : async_->try_receive();
}

void test_subscriber::close() { blocking_ ? blocking_->close() : async_->close(); }

}  // namespace slotwise::test
