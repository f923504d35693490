// The compiled part of async_client and its operations.
#include <slotwise/async_client.hpp>

#include <atomic>

#include <asio/post.hpp>

#include "net/driver.hpp"
#include "net/finish_later.hpp"

namespace slotwise {
namespace detail {

const asio::any_io_executor& executor_of(const net::driver& driver) noexcept {
  return driver.executor();
}

void submit(net::driver& driver, job& work) {
  if (work.calls.empty() || driver.inherited()) {
    net::finish_later(driver.executor(),
                      [&work, alive = driver.shared_from_this()](bool abandoned) {
                        work.finish_unsubmitted(net::fork_mark::explanation(), abandoned);
                      });
  } else if (driver.admit(work)) {
    driver.submit(work.calls);
  } else {
    net::finish_later(driver.executor(), [&work, alive = driver.shared_from_this()](
                                             bool abandoned) { work.finish_one(abandoned); });
  }
}

void await_connected(net::driver& driver, milestone& waiter) {
  if (driver.inherited()) return net::refuse_in_child(driver, waiter);
  driver.with_engine([&waiter](core::engine& engine) { engine.connect(&waiter); });
}

void await_closed(net::driver& driver, milestone& waiter) {
  if (driver.inherited()) return net::refuse_in_child(driver, waiter);
  driver.with_engine([&waiter, grace = driver.settings().timeout](core::engine& engine) {
    engine.close(grace, &waiter);
  });
}

void cancel(net::driver& driver, std::uint64_t ticket) {
  if (driver.inherited()) return;
  driver.with_engine([ticket](core::engine& engine) { engine.cancel(ticket); });
}

std::uint64_t new_ticket() noexcept {
  static std::atomic<std::uint64_t> last{0};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void rethrow_on_loop(net::driver& driver, std::exception_ptr thrown) noexcept {
  asio::post(driver.executor(), [held = std::move(thrown)] { std::rethrow_exception(held); });
}

}  // namespace detail

async_client::async_client(executor_type executor, options settings)
    : driver_(net::driver::make(std::move(executor), std::move(settings))) {}

async_client& async_client::operator=(async_client&& other) noexcept {
  async_client replaced(std::move(other));
  driver_.swap(replaced.driver_);
  return *this;
}

async_client::~async_client() {
  if (!driver_) return;
  if (driver_->inherited()) {
    net::leave_to_parent(std::move(driver_));
  } else {
    // The task keeps the driver alive until the turn in which it closes.
    driver_->with_engine([alive = driver_](core::engine& engine) { engine.close({}, nullptr); });
  }
}

std::shared_ptr<const topology> async_client::topology() const { return driver_->snapshot(); }

result<route> async_client::route(text_view key, std::optional<read_policy> policy) {
  return driver_->engine().explain(key, policy);
}

stats_source async_client::stats() const {
  return detail::access::make<stats_source>(driver_->stats());
}

void async_client::reauthenticate() {
  if (!driver_->inherited()) driver_->reauthenticate();
}

}  // namespace slotwise
