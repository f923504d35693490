// The asynchronous client, an Asio I/O object.
#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/async_result.hpp>

#include <slotwise/commands.hpp>
#include <slotwise/detail/async_operation.hpp>
#include <slotwise/options.hpp>
#include <slotwise/route.hpp>
#include <slotwise/stats.hpp>
#include <slotwise/text_view.hpp>
#include <slotwise/topology.hpp>
#include <slotwise/version.hpp>

namespace slotwise {

/// A connection to a whole cluster, or to one standalone server, that runs on the caller's
/// executor. If several threads run that executor's context, give it a strand.
///
/// Operations take any completion token, may be started from any thread, and never complete inside
/// the function that starts them. Terminal and partial cancellation end one with
/// `errc::cancelled`. What a handler throws comes out of the context's run(), and affects no other
/// call. From its first operation until it is closed or destroyed, the client keeps run() from
/// returning.
///
/// With a lazy token, such as `use_awaitable` or `deferred`, an operation holds `this` until it is
/// awaited or launched: do not move or destroy the client in between.
class async_client {
public:
  using executor_type = asio::any_io_executor;

  /// Does no I/O but to read the TLS files. If `settings` are not valid, every operation says why.
  async_client(executor_type executor, options settings);

  /// A client that was moved from may only be assigned to or destroyed.
  async_client(async_client&&) noexcept = default;
  async_client& operator=(async_client&&) noexcept;
  async_client(const async_client&) = delete;
  async_client& operator=(const async_client&) = delete;

  /// Operations under way complete with `errc::closed`. May be called from a handler, but not once
  /// the executor's context is gone.
  ~async_client();

  executor_type get_executor() const noexcept { return detail::executor_of(*driver_); }

  /// Completes with `result<void>` once a seed has given a slot map or all have failed, or at once
  /// with `lazy_connect`. Calling it is optional: the first command connects too.
  template <class Token>
  auto async_connect(Token&& token) {
    return async_await(&detail::await_connected, std::forward<Token>(token));
  }

  /// Runs a `command<T>` and completes with `result<T>`, or a `batch<T>` and completes with
  /// `std::vector<result<T>>`. What is started in one turn of the loop shares one write per node.
  template <class Work, class Token>
  auto async_exec(Work work, Token&& token) {
    return asio::async_initiate<Token, void(detail::result_of<Work>)>(
        [this](auto handler, auto&& what) {
          detail::exec_operation<Work, decltype(handler)>::start(
              driver_, std::forward<decltype(what)>(what), std::move(handler));
        },
        token, std::move(work));
  }

  /// These three take keys of any slots, and give a result for each. They are not atomic.
  /// GCC 12 does not compile a braced list inside a `co_await` expression.
  template <detail::key_range Keys = detail::braced_keys, class Token>
  auto async_mget(Keys&& keys, Token&& token) {
    return async_exec(cmd::get_each(keys), std::forward<Token>(token));
  }
  template <detail::pair_range Pairs = detail::braced_pairs, class Token>
  auto async_mset(Pairs&& pairs, Token&& token) {
    return async_exec(cmd::set_each(pairs), std::forward<Token>(token));
  }
  template <detail::key_range Keys = detail::braced_keys, class Token>
  auto async_del(Keys&& keys, Token&& token) {
    return async_exec(cmd::del_each(keys), std::forward<Token>(token));
  }

  /// Refuses new calls, lets those under way finish for up to `timeout`, fails the rest with
  /// `errc::closed`, closes the connections, and completes with `result<void>`. Not cancellable.
  template <class Token>
  auto async_close(Token&& token) {
    return async_await(&detail::await_closed, std::forward<Token>(token));
  }

  /// The latest snapshot; never null, and empty until a seed has answered. For any thread. Keep the
  /// pointer in a variable while you use its parts: a loop over `topology()->shards()` may dangle.
  std::shared_ptr<const slotwise::topology> topology() const;

  /// Where a read of `key` would go under `policy`, by default the client's. Sends nothing. Call
  /// it only on the executor, or while that is not running.
  result<slotwise::route> route(text_view key, std::optional<read_policy> policy = {});

  stats_source stats() const;

  /// Asks the credentials provider again, and authenticates the live connections anew, in the
  /// background. A failure is logged, and leaves the connections as they were. For any thread.
  void reauthenticate();

private:
  friend class async_subscriber;

  template <class Token>
  auto async_await(void (*await)(net::driver&, detail::milestone&), Token&& token) {
    return asio::async_initiate<Token, void(result<void>)>(
        [this, await](auto handler) {
          using operation = detail::waiter_operation<void, decltype(handler)>;
          await(*driver_, operation::make(driver_, std::move(handler)));
        },
        token);
  }

  std::shared_ptr<net::driver> driver_;
};

}  // namespace slotwise
