// A milestone that a thread waits for.
#pragma once

#include <future>
#include <memory>
#include <utility>

#include <slotwise/detail/milestone.hpp>

namespace slotwise::blocking {

class awaited_milestone final : public detail::milestone {
public:
  result<void> wait() { return future_.get(); }

private:
  // From a copy, because the waiter may destroy us before set_value has returned.
  void on_reached(result<void> outcome) noexcept override {
    std::exchange(promise_, nullptr)->set_value(std::move(outcome));
  }
  void on_abandon() noexcept override { on_reached(detail::client_closed()); }

  std::shared_ptr<std::promise<result<void>>> promise_ =
      std::make_shared<std::promise<result<void>>>();
  std::future<result<void>> future_ = promise_->get_future();
};

}  // namespace slotwise::blocking
