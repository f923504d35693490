// The compiled part of async_subscriber.
#include <slotwise/async_subscriber.hpp>

#include "net/driver.hpp"
#include "net/finish_later.hpp"

namespace slotwise {
namespace {

void attend_to(net::driver& driver, const std::shared_ptr<core::message_queue>& queue) {
  driver.with_engine([queue](core::engine& engine) { engine.topics().attend(queue); });
}

}  // namespace

async_subscriber::async_subscriber(async_client& db, const subscriber_options& limits)
    : driver_(db.driver_), queue_(std::make_shared<core::message_queue>(limits)) {
  if (!driver_->inherited()) attend_to(*driver_, queue_);
}

async_subscriber& async_subscriber::operator=(async_subscriber&& other) noexcept {
  async_subscriber replaced(std::move(other));
  driver_.swap(replaced.driver_);
  queue_.swap(replaced.queue_);
  return *this;
}

async_subscriber::~async_subscriber() {
  if (!driver_) return;
  close();
  if (!driver_->inherited()) return;
  net::leave_to_parent(std::move(driver_));
  net::leave_to_parent(std::move(queue_));
}

void async_subscriber::join(std::vector<topic> topics, detail::milestone& done) {
  if (driver_->inherited()) return net::refuse_in_child(*driver_, done);
  driver_->with_engine(
      [queue = queue_, which = std::move(topics), &done](core::engine& engine) mutable {
        engine.topics().subscribe(queue, std::move(which), done, false);
      });
}

void async_subscriber::leave(std::vector<topic> topics, detail::milestone& done) {
  if (driver_->inherited()) return net::refuse_in_child(*driver_, done);
  driver_->with_engine(
      [queue = queue_, which = std::move(topics), &done](core::engine& engine) mutable {
        engine.topics().unsubscribe(queue, std::move(which), done);
      });
}

// The copies: on another thread, the handler may already be destroying this object.
void async_subscriber::receive(detail::waiter<message>& next) {
  const auto driver = driver_;
  const auto queue = queue_;
  if (driver->inherited()) return net::refuse_in_child(*driver, next);
  if (queue->await(next)) attend_to(*driver, queue);
}

std::optional<message> async_subscriber::try_receive() {
  return driver_->inherited() ? std::nullopt : queue_->try_pop();
}

void async_subscriber::close() {
  if (driver_->inherited()) return;
  queue_->end(error(errc::closed, "the subscriber is closed"));
  // The task keeps the driver alive until the turn in which the operations under way end.
  driver_->with_engine(
      [alive = driver_, queue = queue_](core::engine& engine) { engine.topics().attend(queue); });
}

}  // namespace slotwise
