// Joining the compiled core to Asio's completion handlers. Not for users.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/associated_cancellation_slot.hpp>
#include <asio/associated_executor.hpp>
#include <asio/cancellation_type.hpp>
#include <asio/dispatch.hpp>
#include <asio/execution/outstanding_work.hpp>
#include <asio/prefer.hpp>

#include <slotwise/detail/job.hpp>
#include <slotwise/detail/milestone.hpp>
#include <slotwise/detail/recycled.hpp>

namespace slotwise::net {
class driver;
}

namespace slotwise::detail {

// The driver's side of an operation. All of these may be called from any thread.
const asio::any_io_executor& executor_of(const net::driver& driver) noexcept;
void submit(net::driver& driver, job& work);
void await_connected(net::driver& driver, milestone& waiter);
void await_closed(net::driver& driver, milestone& waiter);
void cancel(net::driver& driver, std::uint64_t ticket);
void rethrow_on_loop(net::driver& driver, std::exception_ptr thrown) noexcept;

/// A completion handler, with what it takes to call it as Asio expects.
template <class Handler>
class completion {
  // Stands in for the executor of a handler that has none, and so runs on ours.
  struct our_executor : asio::any_io_executor {};
  using executor_type = asio::associated_executor_t<Handler, our_executor>;
  static constexpr bool has_executor = !std::is_same_v<executor_type, our_executor>;
  using tracked_executor = std::decay_t<
      typename asio::prefer_result<asio::associated_executor_t<Handler, asio::any_io_executor>,
                                   asio::execution::outstanding_work_t::tracked_t>::type>;

public:
  completion(Handler&& handler, net::driver& driver)
      : handler_(std::move(handler)), driver_(&driver) {
    if constexpr (has_executor) {
      auto executor = asio::get_associated_executor(handler_, executor_of(driver));
      if constexpr (std::is_same_v<decltype(executor), asio::any_io_executor>) {
        if (executor == executor_of(driver)) return;
      }
      elsewhere_.emplace(asio::prefer(executor, asio::execution::outstanding_work_t::tracked));
    }
  }

  /// Listens to the handler's cancellation slot. Gives the ticket that it will cancel, or 0.
  std::uint64_t allow_cancellation(const std::shared_ptr<net::driver>& driver) {
    auto slot = asio::get_associated_cancellation_slot(handler_);
    if (!slot.is_connected()) return 0;
    const std::uint64_t ticket = new_ticket();
    slot.assign([weak = std::weak_ptr(driver), ticket](asio::cancellation_type type) {
      // Total cancellation promises no side effects, and a command that was sent may have some.
      const auto wanted = asio::cancellation_type::terminal | asio::cancellation_type::partial;
      if ((type & wanted) == asio::cancellation_type::none) return;
      if (const auto alive = weak.lock()) cancel(*alive, ticket);
    });
    return ticket;
  }

  /// What the handler throws leaves through the executor's run(), but not through the client.
  template <class Result>
  void operator()(Result&& outcome) && noexcept {
    try {
      if (!elsewhere_) return invoke(handler_, std::forward<Result>(outcome));
      if constexpr (has_executor) {
        asio::dispatch(*elsewhere_, [handler = std::move(handler_),
                                     value = std::forward<Result>(outcome)]() mutable {
          invoke(handler, std::move(value));
        });
      }
    } catch (...) {
      rethrow_on_loop(*driver_, std::current_exception());
    }
  }

private:
  template <class Result>
  static void invoke(Handler& handler, Result&& outcome) {
    if (auto slot = asio::get_associated_cancellation_slot(handler); slot.is_connected()) {
      slot.clear();
    }
    std::move(handler)(std::forward<Result>(outcome));
  }

  Handler handler_;
  net::driver* driver_;
  // The handler's executor if it is not ours, kept from running out of work meanwhile.
  std::optional<std::conditional_t<has_executor, tracked_executor, std::nullptr_t>> elsewhere_;
};

template <class Work, class Handler>
class exec_operation final : public job, public recycled {
public:
  static void start(const std::shared_ptr<net::driver>& driver, Work&& work, Handler&& handler) {
    auto* self = new exec_operation(*driver, std::move(work), std::move(handler));
    if (const std::uint64_t ticket = self->complete_.allow_cancellation(driver)) {
      for (call& each : self->calls) each.ticket = ticket;
    }
    submit(*driver, *self);
  }
  /// For a deferred operation, which may be launched again.
  static void start(const std::shared_ptr<net::driver>& driver, const Work& work,
                    Handler&& handler) {
    start(driver, Work(work), std::move(handler));
  }

private:
  exec_operation(net::driver& driver, Work&& work, Handler&& handler)
      : work_(std::move(work)), slots_(work_, *this), complete_(std::move(handler), driver) {}

  void on_finished(bool abandoned) noexcept override {
    const std::unique_ptr<exec_operation> self(this);
    if (!abandoned) std::move(complete_)(std::move(slots_.value));
  }

  Work work_;
  result_slots<Work> slots_;
  completion<Handler> complete_;
};

template <class T, class Handler>
class waiter_operation final : public waiter<T>, public recycled {
public:
  static waiter<T>& make(const std::shared_ptr<net::driver>& driver, Handler&& handler) {
    auto* self = new waiter_operation(*driver, std::move(handler));
    self->ticket = self->complete_.allow_cancellation(driver);
    return *self;
  }

private:
  waiter_operation(net::driver& driver, Handler&& handler)
      : complete_(std::move(handler), driver) {}

  void on_reached(result<T> outcome) noexcept override {
    const std::unique_ptr<waiter_operation> self(this);
    std::move(complete_)(std::move(outcome));
  }
  void on_abandon() noexcept override { delete this; }

  completion<Handler> complete_;
};

}  // namespace slotwise::detail
