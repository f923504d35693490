// Commands that are not on one slot: about the connection, the node, or all of its keys.
#pragma once

#include <chrono>
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

#include "server/commands/client_state.hpp"
#include "server/commands/reply_writer.hpp"
#include "server/commands/task.hpp"
#include "server/node/worker_view.hpp"
#include "server/storage/key_info.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::server {
class node_state;
}

namespace slotwise::commands {

struct data_call;

/// One attempt at some work on a worker's partition, as a `storage::transaction` needs it.
struct storage_attempt {
  storage::partition& data;
  storage::working_set& loaded;
  storage::unix_ms now;
};

/// Work for other workers' threads. `co_await` it; it throws what the work threw.
class [[nodiscard]] errand {
public:
  /// Carries errands out: the request path.
  class runner {
  public:
    virtual void run(errand& work, std::coroutine_handle<> then) = 0;
    virtual void sleep(std::chrono::steady_clock::time_point until,
                       std::coroutine_handle<> then) = 0;
    virtual std::function<void()> waker() const = 0;

  protected:
    ~runner() = default;
  };

  errand(runner& by, std::size_t first, std::size_t end) noexcept
      : next_worker(first), end_worker(end), runner_(&by) {}

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> then) { runner_->run(*this, then); }
  storage::outcome await_resume() const {
    if (failure) std::rethrow_exception(failure);
    return result;
  }

  // For the runner. One of the two functions is set.
  std::size_t next_worker;
  std::size_t end_worker;
  std::function<void(server::worker_view&)> visit;
  std::function<storage::outcome(storage_attempt&)> attempt;
  storage::outcome result = storage::outcome::done;
  std::exception_ptr failure;

private:
  runner* runner_;
};

/// A wait on the client's own thread. `co_await` it.
struct [[nodiscard]] nap : std::suspend_always {
  errand::runner* runner;
  std::chrono::steady_clock::time_point until;

  void await_suspend(std::coroutine_handle<> then) const { runner->sleep(until, then); }
};

/// GCC 12 destroys a lambda twice if it is made inside a `co_await` expression: capture with `[&]`.
template <class Function>
concept errand_function = std::is_trivially_destructible_v<Function>;

/// A handler runs on the thread of its client's worker, after all of the client's earlier commands
/// have been answered and before any later one starts. Its arity has been checked.
///
/// A coroutine always runs to its end, also if its client leaves, and the call lasts as long. While
/// it waits, other clients are served. The functions that it sends to workers run one at a time, so
/// they may use its locals, `words` and `reply` without locks; but not `client`. If the command
/// reads or writes keys, each of them first waits for the node's role to allow that, or throws.
class node_call {
public:
  node_call(std::span<const std::string_view> command, reply_writer writer, client_state& caller,
            server::node_state& shared, std::size_t worker_count, errand::runner& runner) noexcept
      : words(command),
        reply(writer),
        client(caller),
        node(shared),
        workers(worker_count),
        runner_(&runner) {}

  std::span<const std::string_view> words;  ///< The command's name comes first.
  reply_writer reply;
  client_state& client;  ///< A long loop should end once it is not `connected()`.
  server::node_state& node;
  std::size_t workers;

  /// Runs `void(server::worker_view&)` on that worker's thread.
  errand on_worker(std::size_t worker, errand_function auto visit) const {
    errand work(*runner_, worker, worker + 1);
    work.visit = visit;
    return work;
  }

  /// The same on each worker in turn, from 0.
  errand on_every_worker(errand_function auto visit) const {
    errand work(*runner_, 0, workers);
    work.visit = visit;
    return work;
  }

  /// Runs `storage::outcome(storage_attempt&)` on that worker's thread, and anew for as long as it
  /// gives `again`; so it must first undo what an earlier attempt did to the handler's locals. With
  /// `--fsync always` it then waits until the partition is durable. Awaiting it gives the outcome.
  /// Not for commands that run `while_loading`.
  errand attempt_on(std::size_t worker, errand_function auto attempt) const {
    errand work(*runner_, worker, worker + 1);
    work.attempt = attempt;
    return work;
  }

  /// Ends at that time, when a `waker` is called, when the client hangs up or the node stops, and
  /// perhaps for no reason.
  nap sleep_until(std::chrono::steady_clock::time_point until) const {
    return {{}, runner_, until};
  }

  /// It may be called from any thread, and after the command has ended.
  std::function<void()> waker() const { return runner_->waker(); }

private:
  errand::runner* runner_;
};

/// The error for an outcome other than `done` and `again`.
std::string_view error_for(storage::outcome failure) noexcept;

using node_flags = std::uint8_t;

namespace runs {
inline constexpr node_flags while_loading = 1U << 0U;
inline constexpr node_flags before_auth = 1U << 1U;
/// No injected fault and no CLIENT PAUSE touches it, so that it can end them.
inline constexpr node_flags despite_faults = 1U << 2U;
/// MULTI refuses it.
inline constexpr node_flags outside_transactions = 1U << 3U;
/// MULTI does not queue it.
inline constexpr node_flags unqueued = 1U << 4U;
/// A subscriber may send it in RESP2.
inline constexpr node_flags while_subscribed = 1U << 5U;
}  // namespace runs

/// Such as `{"config|get", -3, config_get, runs::while_loading}`. A subcommand's row makes its
/// container known; the container needs a row of its own only if it may come alone, as COMMAND may.
struct node_command {
  constexpr node_command(std::string_view lower_case_name, std::int8_t words,
                         void (*function)(node_call&), node_flags when = 0) noexcept
      : name(lower_case_name), arity(words), flags(when), run(function) {}
  constexpr node_command(std::string_view lower_case_name, std::int8_t words,
                         task (*coroutine)(node_call&), node_flags when = 0) noexcept
      : name(lower_case_name), arity(words), flags(when), start(coroutine) {}

  /// Gives it a form that runs inside a transaction or a script.
  constexpr node_command or_nested(void (*function)(data_call&)) const noexcept {
    node_command both = *this;
    both.nested = function;
    return both;
  }

  std::string_view name;
  std::int8_t arity;  ///< Words, the name included. -N means at least N.
  node_flags flags;
  void (*run)(node_call&) = nullptr;
  task (*start)(node_call&) = nullptr;
  void (*nested)(data_call&) = nullptr;
};

// The families. Each is also listed in registry.cpp.
std::span<const node_command> client_commands() noexcept;
std::span<const node_command> cluster_commands() noexcept;
std::span<const node_command> config_commands() noexcept;
std::span<const node_command> connection_commands() noexcept;
std::span<const node_command> fault_commands() noexcept;
std::span<const node_command> function_commands() noexcept;
std::span<const node_command> info_commands() noexcept;
std::span<const node_command> introspection_commands() noexcept;
std::span<const node_command> keyspace_commands() noexcept;
std::span<const node_command> process_commands() noexcept;
std::span<const node_command> pubsub_commands() noexcept;
std::span<const node_command> repl_commands() noexcept;
std::span<const node_command> role_commands() noexcept;
std::span<const node_command> script_commands() noexcept;  // In server/scripts/.
std::span<const node_command> slot_stats_commands() noexcept;
std::span<const node_command> slowlog_commands() noexcept;
std::span<const node_command> tracking_commands() noexcept;
std::span<const node_command> transaction_commands() noexcept;

}  // namespace slotwise::commands
